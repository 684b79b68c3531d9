//! Measures halfwave's copy counts, code quality and compile time beside llc.
