; test interpret
; test run

; An integer may be the distance to another object, wherever it comes from. Only `getelementptr`
; stays in its own.

define internal i64 @distance(ptr %from, ptr %to) noinline {
  %start = ptrtoint ptr %from to i64
  %end = ptrtoint ptr %to to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}

define i32 @to_another_slot(i32 %x) {
  %first = alloca i32, addrspace(5)
  %second = alloca i32, addrspace(5)
  %from = addrspacecast ptr addrspace(5) %first to ptr
  %to = addrspacecast ptr addrspace(5) %second to ptr
  %distance = call i64 @distance(ptr %from, ptr %to)
  store i32 1, ptr addrspace(5) %second
  %start = ptrtoint ptr %from to i64
  %end = add i64 %start, %distance
  %alias = inttoptr i64 %end to ptr
  store i32 %x, ptr %alias
  %seen = load i32, ptr addrspace(5) %second
  ret i32 %seen
}
; run: %to_another_slot(7) == 7

@answer = addrspace(1) global i32 42

define i32 @to_another_memory() {
  %slot = alloca i32, addrspace(5)
  %from = addrspacecast ptr addrspace(5) %slot to ptr
  %distance = call i64 @distance(ptr %from, ptr addrspacecast (ptr addrspace(1) @answer to ptr))
  %start = ptrtoint ptr %from to i64
  %end = add i64 %distance, %start
  %alias = inttoptr i64 %end to ptr
  %seen = load i32, ptr %alias
  ret i32 %seen
}
; run: %to_another_memory() == 42

; The pointer is made from an integer by way of memory, with no `inttoptr`.
define i32 @through_a_cell(i32 %x) {
  %first = alloca [2 x i32], addrspace(5)
  %second = alloca i32, addrspace(5)
  %cell = alloca i32, addrspace(5)
  %start = ptrtoint ptr addrspace(5) %first to i32
  %end = ptrtoint ptr addrspace(5) %second to i32
  %difference = sub i32 %end, %start
  store volatile i32 %difference, ptr addrspace(5) %cell
  %distance = load volatile i32, ptr addrspace(5) %cell
  %sum = add i32 %start, %distance
  store i32 %sum, ptr addrspace(5) %cell
  %alias = load ptr addrspace(5), ptr addrspace(5) %cell
  store i32 1, ptr addrspace(5) %second
  store i32 %x, ptr addrspace(5) %alias
  %seen = load i32, ptr addrspace(5) %second
  ret i32 %seen
}
; run: %through_a_cell(7) == 7
