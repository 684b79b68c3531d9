//! Turns copies, packs and block arguments into wishes for register halves and partners.
