//! AMDGPU targets, instructions and code objects: encoder, decoder and printer.
