; What src/arch.rs and src/os/linux.rs need on RISC-V 64.

@TOSA_AOT_SYS_FUTEX = constant i64 98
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
module asm ".text"
module asm ".p2align 4"
module asm ".globl tosa_aot_call_on_stack"
module asm ".hidden tosa_aot_call_on_stack"
module asm ".type tosa_aot_call_on_stack, %function"
module asm "tosa_aot_call_on_stack:"
module asm "  .cfi_startproc"
module asm "  addi sp, sp, -16"
module asm "  .cfi_def_cfa_offset 16"
module asm "  sd ra, 8(sp)"
module asm "  sd s0, 0(sp)"
module asm "  .cfi_offset ra, -8"
module asm "  .cfi_offset s0, -16"
module asm "  addi s0, sp, 16"
module asm "  .cfi_def_cfa s0, 0"
module asm "  mv sp, a2"
module asm "  jalr a1"
module asm "  addi sp, s0, -16"
module asm "  .cfi_def_cfa sp, 16"
module asm "  ld ra, 8(sp)"
module asm "  ld s0, 0(sp)"
module asm "  .cfi_restore ra"
module asm "  .cfi_restore s0"
module asm "  addi sp, sp, 16"
module asm "  .cfi_def_cfa_offset 0"
module asm "  ret"
module asm "  .cfi_endproc"
module asm ".size tosa_aot_call_on_stack, . - tosa_aot_call_on_stack"
