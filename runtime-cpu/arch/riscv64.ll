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
