; What src/arch.rs and src/os/linux.rs need on AArch64.

@TOSA_AOT_SYS_FUTEX = constant i64 98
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
