; What src/arch.rs and src/os/linux.rs need on RISC-V 64.

@TOSA_AOT_SYS_CLOSE = constant i64 57
@TOSA_AOT_SYS_FUTEX = constant i64 98
@TOSA_AOT_SYS_OPENAT = constant i64 56
@TOSA_AOT_SYS_READ = constant i64 63
@TOSA_AOT_SYS_SCHED_GETAFFINITY = constant i64 123

define i64 @tosa_aot_enter_default_float_mode() nounwind {
  %saved = call i64 asm sideeffect "fscsr $0, zero", "=r,~{memory}"()
  ret i64 %saved
}

define void @tosa_aot_restore_float_mode(i64 %saved) nounwind {
  call void asm sideeffect "fscsr $0", "r,~{memory}"(i64 %saved)
  ret void
}

; PAUSE, which a core without Zihintpause runs as a fence that orders nothing.
define void @tosa_aot_relax() nounwind {
  call void asm sideeffect ".insn i 0x0f, 0, x0, x0, 0x010", ""()
  ret void
}

define i32 @tosa_aot_cpuid(i32 %leaf, i32 %subleaf, i32 %register) nounwind {
  ret i32 0
}

define i32 @tosa_aot_xcr0() nounwind {
  ret i32 0
}

define i64 @tosa_aot_vlenb() nounwind {
  %bytes = call i64 asm sideeffect "csrr $0, 0xc22", "=r"()
  ret i64 %bytes
}

; Takes the buffers, a kernel and the top of a stack. Unwinders get back through the frame pointer.
define i32 @tosa_aot_call_on_stack(ptr, ptr, ptr) naked noinline nounwind uwtable {
  call void asm sideeffect "
    addi sp, sp, -16
    .cfi_def_cfa_offset 16
    sd ra, 8(sp)
    sd s0, 0(sp)
    .cfi_offset ra, -8
    .cfi_offset s0, -16
    addi s0, sp, 16
    .cfi_def_cfa s0, 0
    mv sp, a2
    jalr a1
    addi sp, s0, -16
    .cfi_def_cfa sp, 16
    ld ra, 8(sp)
    ld s0, 0(sp)
    .cfi_restore ra
    .cfi_restore s0
    addi sp, sp, 16
    .cfi_def_cfa_offset 0
    ret
  ", ""()
  unreachable
}
