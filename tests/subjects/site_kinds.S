// variants: static
// Probes "missing/NAME" once through each shape of site that the planner knows, and exits with 0 if
// every call and every instruction around it did what it should.
#include <asm/errno.h>
#include <asm/unistd.h>

.macro FUNCTION name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

// Calls `function` with the arguments of access("missing/NAME", F_OK), and its number in rax and r8.
.macro PROBE function, name, choice=0
    .pushsection .rodata
1:  .asciz "missing/\name"
    .popsection
    lea 1b(%rip), %rdi
    xor %esi, %esi
    mov $\choice, %edx
    mov $__NR_access, %eax
    mov %eax, %r8d
    call \function
    cmp $-ENOENT, %rax
    jne .Lfail
.endm

// A call outside the table passes through a site of unknown number.
.macro PASS function
    mov $__NR_sched_yield, %eax
    mov %eax, %r8d
    call \function
    test %rax, %rax
    jne .Lfail
.endm

    .text
    .globl main
FUNCTION main
    PROBE one_instruction, one_instruction
    PROBE moved_store, moved_store
    cmpl $0x12345678, cell(%rip)
    jne .Lfail
    PROBE moved_branch, moved_branch
    PROBE moved_branch, skipped, 1
    PROBE keeps_flags_and_red_zone, keeps_flags_and_red_zone
    PROBE short_instructions, short_instructions
    PASS short_instructions
    PROBE in_place, in_place
    PASS in_place
    PROBE shared, shared_first
    PROBE shared, shared_second, 1
    PROBE switch, switch_first
    PROBE switch, switch_second, 1
    PROBE retry, retry_twice, 2
    PROBE around, around
    PASS around
    PROBE packed, packed
    PASS packed
    call evicted
    cmp $7, %eax
    jne .Lfail
    mov imitation(%rip), %rax
    cmp imitation_copy(%rip), %rax
    jne .Lfail
    xor %eax, %eax
    ret
.Lfail:
    mov $1, %eax
    ret
END main

FUNCTION one_instruction
    mov $__NR_access, %eax
    syscall
    ret
END one_instruction

FUNCTION moved_store
    movl $0x12345678, cell(%rip)
    syscall
    ret
END moved_store

FUNCTION moved_branch
    mov $__NR_access, %eax
    test %edx, %edx
    jne 1f
    syscall
    ret
1:  mov $-ENOENT, %rax
    ret
END moved_branch

FUNCTION keeps_flags_and_red_zone
    mov %rdi, -8(%rsp)
    mov %rdi, -128(%rsp)
    stc
    mov $__NR_access, %eax
    syscall
    jnc 1f
    cmp %rdi, -8(%rsp)
    jne 1f
    cmp %rdi, -128(%rsp)
    je 2f
1:  xor %eax, %eax
2:  ret
END keeps_flags_and_red_zone

FUNCTION short_instructions
    mov %r8, %rax
    xor %esi, %esi
    syscall
    cltq
    ret
END short_instructions

FUNCTION in_place
    mov %r8, %rax
    mov 8(%rsp), %r9
    syscall
    ret
END in_place

FUNCTION shared
    test %edx, %edx
    jne 1f
    mov $__NR_access, %eax
1:  syscall
    ret
END shared

FUNCTION switch
    lea .Lcases(%rip), %r9
    movslq (%r9, %rdx, 4), %rdx
    add %r9, %rdx
    jmp *%rdx
.Lfirst:
    mov $__NR_access, %eax
.Lsecond:
    syscall
    ret
END switch

FUNCTION retry
    mov $__NR_access, %eax
1:  syscall
    xchg %rax, %r8
    dec %edx
    jne 1b
    mov %r8, %rax
    ret
END retry
    .skip 16, 0xcc

// Code with neither padding nor long instructions, as far as a short jump reaches.
.macro FILLER name
FUNCTION \name
    .skip 140, 0xc3
END \name
.endm

FILLER before_packed_code

FUNCTION around
    syscall
    mov %rax, %rdi
    ret
END around

FUNCTION packed
    syscall
    ret
END packed

FUNCTION evicted
    mov $3, %eax
    lea cell(%rip), %rdx
    add $4, %eax
    ret
END evicted

FILLER after_packed_code

    .type imitation, @object
imitation:
    .byte 0xb8, __NR_access, 0, 0, 0, 0x0f, 0x05, 0xc3
    .size imitation, . - imitation

    .section .rodata
.Lcases:
    .long .Lfirst - .Lcases, .Lsecond - .Lcases
imitation_copy:
    .byte 0xb8, __NR_access, 0, 0, 0, 0x0f, 0x05, 0xc3

    .data
cell:
    .long 0

    .section .note.GNU-stack, "", @progbits
