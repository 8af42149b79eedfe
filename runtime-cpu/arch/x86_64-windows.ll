; What Windows has in place of the same functions in x86_64.ll.

; Its unwinder gives up at a frame outside the thread's stack, so the compiler never asks for another one.
define i32 @tosa_aot_call_on_stack(ptr %buffers, ptr %kernel, ptr %top) nounwind {
  %code = call i32 %kernel(ptr %buffers)
  ret i32 %code
}

; Lists the functions whose address is taken. With Control Flow Guard, a thread can start in no other.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"cfguard", i32 1}
