; What src/arch.rs and src/os/linux.rs need on AArch64.

@TOSA_AOT_SYS_CLOSE = constant i64 57
@TOSA_AOT_SYS_FUTEX = constant i64 98
@TOSA_AOT_SYS_OPENAT = constant i64 56
@TOSA_AOT_SYS_READ = constant i64 63
@TOSA_AOT_SYS_SCHED_GETAFFINITY = constant i64 123

define i64 @tosa_aot_enter_default_float_mode() nounwind {
  %saved = call i64 asm sideeffect "mrs $0, fpcr", "=r"()
  call void @tosa_aot_restore_float_mode(i64 0)
  ret i64 %saved
}

; Writing FPCR stalls some cores, so it is written only to change it.
define void @tosa_aot_restore_float_mode(i64 %saved) nounwind {
  %now = call i64 asm sideeffect "mrs $0, fpcr", "=r"()
  %same = icmp eq i64 %now, %saved
  br i1 %same, label %done, label %set
set:
  call void asm sideeffect "msr fpcr, $0", "r,~{memory}"(i64 %saved)
  br label %done
done:
  ret void
}

; YIELD takes no time on most cores.
define void @tosa_aot_relax() nounwind {
  call void asm sideeffect "isb", ""()
  ret void
}

define i32 @tosa_aot_cpuid(i32 %leaf, i32 %subleaf, i32 %register) nounwind {
  ret i32 0
}

define i32 @tosa_aot_xcr0() nounwind {
  ret i32 0
}

define i64 @tosa_aot_vlenb() nounwind {
  ret i64 0
}

; Takes the buffers, a kernel and the top of a stack. Unwinders get back through the frame pointer.
define i32 @tosa_aot_call_on_stack(ptr, ptr, ptr) naked noinline nounwind uwtable {
  call void asm sideeffect "
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    .cfi_def_cfa_register sp
    ldp x29, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
  ", ""()
  unreachable
}

; The landing pads and the note that guard control flow.
!llvm.module.flags = !{!0, !1}
!0 = !{i32 4, !"branch-target-enforcement", i32 1}
!1 = !{i32 4, !"guarded-control-stack", i32 1}
