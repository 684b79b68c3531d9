; test error
;! target amdgcn-amd-amdhsa gfx900

declare void @elsewhere()

define void @external_call() {
  call void @elsewhere()    ; error: elsewhere
  ret void
}

define i32 @undefined_value() {
  ret i32 %missing    ; error: missing
}

