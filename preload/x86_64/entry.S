/* The ways into the shim: from a trampoline, from a wrapped symbol and from the collector. */

#define RED_ZONE 128
#define PC_RELATIVE 0x1b
#define SYSCALL_LIMIT 512
#define SYSCALL_LENGTH 2
#define RECHECK_LENGTH 15
#define FRAME_SIZE 80

	/* Tells the planner to leave this file alone. */
	.section .fstrace.shim, "a"
	.byte 1

	.macro save register
	push \register
	.cfi_adjust_cfa_offset 8
	.endm

	.macro restore register
	pop \register
	.cfi_adjust_cfa_offset -8
	.endm

	.macro function name
	.globl \name
	.hidden \name
	.type \name, @function
	.balign 16
\name:
	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

/*
 * See plan.h for the contract. The unwind rules skip the trampoline, which has none, and lead to the
 * original site: cancellation and debuggers depend on that. lahf and seto keep the flags at a
 * fraction of the cost of popf. `in_place` is how far before the site's end a call is to start.
 */
	.macro hook name, in_place, handler
	function \name
	.cfi_personality PC_RELATIVE, hook_personality
	.cfi_def_cfa_offset RED_ZONE + 8
	.cfi_register %rip, %rcx
	save %rcx
	.cfi_rel_offset %rip, 0
	mov %rax, %r11
	lahf
	seto %al
	save %rax
	cmp $SYSCALL_LIMIT, %r11d
	jae 1f
	mov %r11d, %eax
	lea call_rows(%rip), %rcx
	movzbl (%rcx, %rax), %eax
	test %eax, %eax
	jz 1f

	.if \in_place
	mov 8(%rsp), %rcx
	sub $\in_place, %rcx
	save %rcx
	.else
	save $0
	.endif
	.irp register, %r11, %r9, %r8, %r10, %rdx, %rsi, %rdi
	save \register
	.endr
	mov %rsp, %rdi
	mov %eax, %esi
	call \handler
	movzbl %al, %ecx
	.irp register, %rdi, %rsi, %rdx, %r10, %r8, %r9, %r11, %rax
	restore \register
	.endr
	jmp 2f

1:	mov $1, %ecx
2:	restore %rax
	add $0x7f, %al
	sahf
	mov %r11, %rax
	restore %r11
	.cfi_register %rip, %r11
	ret
	end \name
	.endm

	.text
	hook hook_entry, 0, hook
	hook hook_entry_in_place, SYSCALL_LENGTH, hook
	hook hook_entry_rechecking, RECHECK_LENGTH+SYSCALL_LENGTH, hook
	hook hook_entry_small_stack, 0, hook_on_side_stack

	function cpu_hook_on_stack
	save %rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdx, %rsp
	call hook
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	end cpu_hook_on_stack

	function cpu_syscall_in_place
	lea FRAME_SIZE + 8 + RED_ZONE(%rdi), %rcx
	mov 48(%rdi), %rax
	mov 56(%rdi), %r11
	mov 40(%rdi), %r9
	mov 32(%rdi), %r8
	mov 24(%rdi), %r10
	mov 16(%rdi), %rdx
	mov 8(%rdi), %rsi
	mov (%rdi), %rdi
	jmp *%r11
	end cpu_syscall_in_place

/* No wrapped function has a sixth argument, so that register says which one was called. */
	function wrapper_stubs
	.set api, 0
	.macro stub
	.balign 16
	mov $api, %r9d
	jmp wrapper
	.set api, api + 1
	.endm
	stub
#define API(name, shown) stub
#include "apis.def"
	end wrapper_stubs

/* See protocol.h. The kernel starts a program with cleared registers, and so does this. */
	function boot_entry
	.cfi_undefined %rip
	mov %rcx, %rbx
	mov %rsp, %rcx
	call boot
	mov %rbx, %r11
	.irp register, %eax, %ebx, %ecx, %edx, %esi, %edi, %ebp, %r8d, %r9d, %r10d
	xor \register, \register
	.endr
	jmp *%r11
	end boot_entry

	.section .note.GNU-stack, "", @progbits
