//! What can be proved about the values of a function.
