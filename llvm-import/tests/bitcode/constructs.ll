; Every kind of record that bitcode has for what halfwave reads.
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-A5-G1"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, double }
%packed = type <{ i8, i32 }>

@0 = private addrspace(4) constant [3 x i8] c"a\00b"
@"odd \5C \22name\C3\A9" = addrspace(1) global [3 x i8] c"ab\00", align 64
@"\01raw" = weak addrspace(1) global [3 x i16] [i16 -1, i16 0, i16 7]
@halves = addrspace(1) global <2 x half> <half 1.0, half 0xH7C01>
@floats = addrspace(1) global { bfloat, float, double, [2 x double] } { bfloat -1.0, float -0.0, double 0.1, [2 x double] [double 1.0, double -2.0] }
@wide = addrspace(1) global { i64, i128, i128, i65 } { i64 -9223372036854775808, i128 -2, i128 9223372036854775808, i65 -1 }
@members = addrspace(1) global { %pair, %packed, <3 x i1> } { %pair { i8 1, double undef }, %packed <{ i8 2, i32 3 }>, <3 x i1> <i1 true, i1 false, i1 true> }
@addresses = addrspace(1) global [2 x ptr] [ptr addrspacecast (ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @wide, i64 8) to ptr), ptr @callee]
@from_host = linkonce_odr addrspace(4) externally_initialized constant i32 1
@copy = available_externally addrspace(4) constant i32 5
@kept = internal addrspace(1) global i32 9
@lds = internal addrspace(3) global [8 x i32] poison, align 16
@dynamic = external addrspace(3) global [0 x i32]
@unused = external addrspace(3) global [0 x i8], align 16
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @kept to ptr)], section "llvm.metadata"
@part = alias i64, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @wide, i64 16)
@other_name = alias i8 (i16, i32), ptr @callee

define internal fp128 @never_reached(fp128 %x) {
  ret fp128 %x
}

define zeroext i8 @callee(i16 signext %x, i32 inreg range(i32 0, 100) %y) noinline align 64 {
  %t = trunc nuw nsw i32 %y to i8
  ret i8 %t
}

define internal fastcc %pair @1(ptr addrspace(5) byval(%pair) align 8 %p) alwaysinline {
  %v = load %pair, ptr addrspace(5) %p
  %d = extractvalue %pair %v, 1
  %n = fneg nnan double %d
  %w = insertvalue %pair %v, double %n, 1
  ret %pair %w
}

define i32 @integers(i32 %a, i32 %b, i256 %long) {
  %1 = add nuw i32 %a, %b
  %2 = sub nsw i32 %1, -7
  %3 = mul nuw nsw i32 %2, %b
  %4 = udiv exact i32 %3, %b
  %5 = sdiv exact i32 %4, %b
  %6 = urem i32 %5, %b
  %7 = srem i32 %6, %b
  %8 = shl nuw i32 %7, %b
  %9 = lshr exact i32 %8, %b
  %10 = ashr exact i32 %9, %b
  %11 = and i32 %10, ptrtoint (ptr addrspace(3) @lds to i32)
  %12 = or disjoint i32 %11, %b
  %13 = xor i32 %12, add (i32 ptrtoint (ptr addrspace(3) @dynamic to i32), i32 4)
  %14 = freeze i32 %a
  %sum = add i256 %long, -18446744073709551617
  %low = trunc i256 %sum to i32
  %eq = icmp eq i32 %13, %14
  %ne = icmp ne i32 %a, %low
  %ugt = icmp samesign ugt i32 %a, %b
  %uge = icmp uge i32 %a, %b
  %ult = icmp ult i32 %a, %b
  %ule = icmp ule i32 %a, %b
  %sgt = icmp sgt i32 %a, %b
  %sge = icmp sge i32 %a, %b
  %slt = icmp slt i32 %a, %b
  %sle = icmp sle i32 %a, %b
  %r = select i1 %eq, i32 %a, i32 0
  ret i32 %r
}

define float @floats_and_casts(float %a, float %b, i32 %i, ptr %p) #0 {
  %1 = fadd nnan float %a, %b
  %2 = fsub ninf float %1, 0.0
  %3 = fmul nsz float %2, %b
  %4 = fdiv arcp float %3, %b, !fpmath !{float 2.5}
  %5 = frem contract float %4, %b
  %6 = call afn float @llvm.sqrt.f32(float %5)
  %7 = fadd reassoc float %6, %b
  %8 = fpext fast float %7 to double
  %9 = fptrunc contract double %8 to float
  %10 = fptoui float %9 to i32
  %11 = fptosi float %9 to i32
  %12 = uitofp nneg i32 %10 to float
  %13 = sitofp i32 %11 to float
  %14 = zext nneg i32 %i to i64
  %15 = sext i32 %i to i64
  %16 = ptrtoint ptr %p to i64
  %17 = inttoptr i64 %15 to ptr
  %18 = addrspacecast ptr %17 to ptr addrspace(3)
  %19 = bitcast i32 %i to float
  %olt = fcmp nnan olt float %12, %13
  %une = fcmp une float %12, %19
  %r = select nsz i1 %olt, float %12, float %13
  ret float %r
}

define <3 x i32> @vectors(<2 x i32> %v, i32 %i, <2 x ptr> %p) {
  %e = extractelement <2 x i32> %v, i32 %i
  %w = insertelement <2 x i32> <i32 5, i32 poison>, i32 %e, i64 1
  %s = add <2 x i32> %w, splat (i32 -2)
  %c = icmp ult <2 x i32> %s, zeroinitializer
  %m = select <2 x i1> %c, <2 x i32> %s, <2 x i32> %v
  %g = getelementptr i32, ptr null, <2 x i32> %m
  %r = shufflevector <2 x i32> %m, <2 x i32> %v, <3 x i32> <i32 3, i32 poison, i32 0>
  ret <3 x i32> %r
}

define i32 @control(i32 %n) {
entry:
  br label %head
last:
  %used_before_defined = add i32 %next, %next
  ret i32 %used_before_defined
head:
  %i = phi i32 [ %next, %latch ], [ 0, %entry ]
  %f = phi nnan float [ 1.0, %entry ], [ %f, %latch ]
  switch i32 %i, label %latch [ i32 -1, label %never  i32 0, label %latch2 ]
latch2:
  br label %latch
latch:
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %last, label %head
never:
  unreachable
}

define i8 @tail(i16 signext %x, i32 inreg %y) {
  %r = tail call zeroext i8 @callee(i16 signext %x, i32 inreg %y)
  ret i8 %r
}

define amdgpu_kernel void @memory(ptr addrspace(1) noalias align 16 %p, ptr addrspace(1) readonly %q, ptr addrspace(4) byref(%pair) align 32 %r, ptr %f) #1 !reqd_work_group_size !{i32 64, i32 2, i32 1} {
  %token = call token @llvm.experimental.convergence.entry()
  %one = alloca %pair, align 32, addrspace(5)
  %many = alloca i16, i32 6, addrspace(5)
  %copied = call fastcc %pair @1(ptr addrspace(5) byval(%pair) align 8 %one)
  %indirect = call range(i32 0, 16) i32 %f(i8 signext 1)
  %id = call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %p, i64 16) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !{!2})
  %a = getelementptr inbounds nuw %pair, ptr addrspace(1) %p, i32 %id, i32 1
  %x = load i32, ptr addrspace(1) %q, align 2, !range !{i32 0, i32 256}, !invariant.load !{}
  %y = load volatile i8, ptr addrspace(4) @0
  %z = load i32, ptr addrspace(4) @copy
  store i32 %x, ptr addrspace(1) %a, align 8, !nontemporal !{i32 1}
  store volatile i8 %y, ptr addrspace(5) %many
  %l = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4
  store atomic i32 %l, ptr addrspace(1) %p syncscope("workgroup-one-as") release, align 4
  store atomic i32 %z, ptr addrspace(1) %p syncscope("singlethread") unordered, align 4
  %c = cmpxchg weak volatile ptr addrspace(1) %p, i32 %x, i32 %l release acquire
  %ok = extractvalue { i32, i1 } %c, 1
  fence syncscope("wavefront") acq_rel
  fence syncscope("workgroup") seq_cst, !mmra !{!"amdgpu-synchronize-as", !"local"}
  %xchg = atomicrmw xchg ptr addrspace(1) %p, i32 %x monotonic
  %add = atomicrmw volatile add ptr addrspace(1) %p, i32 %x seq_cst
  %sub = atomicrmw sub ptr addrspace(1) %p, i32 %x monotonic
  %and = atomicrmw and ptr addrspace(1) %p, i32 %x monotonic
  %nand = atomicrmw nand ptr addrspace(1) %p, i32 %x monotonic
  %or = atomicrmw or ptr addrspace(1) %p, i32 %x monotonic
  %xor = atomicrmw xor ptr addrspace(1) %p, i32 %x monotonic
  %max = atomicrmw max ptr addrspace(1) %p, i32 %x monotonic
  %min = atomicrmw min ptr addrspace(1) %p, i32 %x monotonic
  %umax = atomicrmw umax ptr addrspace(1) %p, i32 %x monotonic
  %umin = atomicrmw umin ptr addrspace(1) %p, i32 %x monotonic
  %inc = atomicrmw uinc_wrap ptr addrspace(1) %p, i32 %x monotonic
  %dec = atomicrmw udec_wrap ptr addrspace(1) %p, i32 %x monotonic
  %fadd = atomicrmw fadd ptr addrspace(1) %p, float 1.0 monotonic, !amdgpu.no.fine.grained.memory !{}
  %fsub = atomicrmw fsub ptr addrspace(1) %p, float 1.0 monotonic, !amdgpu.no.remote.memory !{}
  %fmax = atomicrmw fmax ptr addrspace(1) %p, float 1.0 monotonic
  %fmin = atomicrmw fmin ptr addrspace(1) %p, float 1.0 monotonic
  call void @llvm.amdgcn.s.barrier() [ "convergencectrl"(token %token) ]
  ret void
}

define void @allocas_in_a_loop(ptr %f, i1 %again) {
entry:
  br label %head
head:
  %slot = alloca i32, addrspace(5)
  call void %f(ptr addrspace(5) captures(none) %slot)
  br i1 %again, label %head, label %exit
exit:
  ret void
}

define i32 @assembly(i32 %x) {
  %y = call i32 asm "v_add_u32 $0, $1, 1", "=v,v"(i32 %x)
  call void asm sideeffect alignstack "s_nop 0", "~{memory}"()
  %exec = call i32 @llvm.read_register.i32(metadata !{!"exec_lo"})
  ret i32 %y
}

define amdgpu_ps float @shader(i32 inreg %s, float %unused, float %v) optnone noinline {
  ret float %v
}

attributes #0 = { "denormal-fp-math"="preserve-sign,ieee" "denormal-fp-math-f32"="dynamic,dynamic" "no-nans-fp-math"="true" }
attributes #1 = { convergent "amdgpu-no-heap-ptr" "amdgpu-waves-per-eu"="2" "target-cpu"="gfx942" "target-features"="+wavefrontsize64" "uniform-work-group-size"="true" }

!llvm.module.flags = !{!0}
!llvm.printf.fmts = !{!1}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{!"1:1:4:%d\\n"}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
