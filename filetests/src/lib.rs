//! A Cranelift-style filetest runner and differential tester for halfwave.
