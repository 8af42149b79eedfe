; What src/arch.rs and src/os/linux.rs need on x86-64.

@TOSA_AOT_SYS_CLOSE = constant i64 3
@TOSA_AOT_SYS_FUTEX = constant i64 202
@TOSA_AOT_SYS_OPENAT = constant i64 257
@TOSA_AOT_SYS_READ = constant i64 0
@TOSA_AOT_SYS_SCHED_GETAFFINITY = constant i64 204

define i64 @tosa_aot_enter_default_float_mode() nounwind {
  %slot = alloca i32
  call void @llvm.x86.sse.stmxcsr(ptr %slot)
  %mxcsr = load i32, ptr %slot
  ; The low six bits are flags, which change no result.
  %mode = and i32 %mxcsr, -64
  %is_default = icmp eq i32 %mode, u0x1f80
  br i1 %is_default, label %done, label %set
set:
  call void @tosa_aot_restore_float_mode(i64 u0x1f80)
  br label %done
done:
  %saved = zext i32 %mxcsr to i64
  ret i64 %saved
}

define void @tosa_aot_restore_float_mode(i64 %saved) nounwind {
  %slot = alloca i32
  %mxcsr = trunc i64 %saved to i32
  store i32 %mxcsr, ptr %slot
  call void asm sideeffect "ldmxcsr $0", "*m,~{memory}"(ptr elementtype(i32) %slot)
  ret void
}

define void @tosa_aot_relax() nounwind {
  call void asm sideeffect "pause", ""()
  ret void
}

define i32 @tosa_aot_cpuid(i32 %leaf, i32 %subleaf, i32 %register) nounwind {
  %range = and i32 %leaf, u0x80000000
  %last = call i32 @cpuid(i32 %range, i32 0, i32 0)
  %word = call i32 @cpuid(i32 %leaf, i32 %subleaf, i32 %register)
  %exists = icmp ule i32 %leaf, %last
  %result = select i1 %exists, i32 %word, i32 0
  ret i32 %result
}

define private i32 @cpuid(i32 %leaf, i32 %subleaf, i32 %register) nounwind {
  %slot = alloca {i32, i32, i32, i32}
  %words = call {i32, i32, i32, i32} asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 %leaf, i32 %subleaf)
  store {i32, i32, i32, i32} %words, ptr %slot
  %place = getelementptr i32, ptr %slot, i32 %register
  %word = load i32, ptr %place
  ret i32 %word
}

define i32 @tosa_aot_xcr0() nounwind {
  %low = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  ret i32 %low
}

define i64 @tosa_aot_vlenb() nounwind {
  ret i64 0
}

; Takes the buffers, a kernel and the top of a stack. Unwinders get back through the frame pointer.
define i32 @tosa_aot_call_on_stack(ptr, ptr, ptr) naked noinline nounwind uwtable {
  call void asm sideeffect "
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
  ", ""()
  unreachable
}

; The landing pads and the note that guard control flow.
!llvm.module.flags = !{!0, !1}
!0 = !{i32 4, !"cf-protection-branch", i32 1}
!1 = !{i32 4, !"cf-protection-return", i32 1}
