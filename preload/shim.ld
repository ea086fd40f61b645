/* One page-aligned writable segment, so that a process copies a single page of the shim. */
PHDRS {
    code PT_LOAD FILEHDR PHDRS FLAGS(5);
    data PT_LOAD FLAGS(6);
    dynamic PT_DYNAMIC FLAGS(6);
    unwind PT_GNU_EH_FRAME FLAGS(4);
    stack PT_GNU_STACK FLAGS(6);
}

SECTIONS {
    . = SIZEOF_HEADERS;
    .note.gnu.build-id : { *(.note.gnu.build-id) } :code
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .rela.dyn : { *(.rela.*) }
    .fstrace.shim : { *(.fstrace.shim) }
    .rodata : { *(.rodata .rodata.*) }
    .text : { *(.text .text.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) } :code :unwind
    .eh_frame : { *(.eh_frame) } :code
    . = ALIGN(4096);
    .dynamic : { *(.dynamic) } :data :dynamic
    .data : { *(.got .got.plt .data .data.* .bss .bss.* COMMON) } :data
    /DISCARD/ : { *(.note.gnu.property) }
}

ASSERT(SIZEOF(.rela.dyn) == 0, "the shim must run without relocation")
ASSERT(SIZEOF(.dynamic) + SIZEOF(.data) <= 4096, "the shim's data must fit one page")
