/* The layout of a shared library. The weights come last, so that code is near all else however large they are. */

PHDRS {
  constants PT_LOAD FILEHDR PHDRS FLAGS(4);
  code PT_LOAD FLAGS(5);
  tables PT_LOAD FLAGS(6);
  weights PT_LOAD FLAGS(4);
  dynamic PT_DYNAMIC FLAGS(6);
  read_only_once_loaded PT_GNU_RELRO FLAGS(4);
  unwind PT_GNU_EH_FRAME FLAGS(4);
  stack PT_GNU_STACK FLAGS(6);
}

SECTIONS {
  . = SIZEOF_HEADERS;
  .dynsym : { *(.dynsym) } :constants
  .gnu.hash : { *(.gnu.hash) }
  .dynstr : { *(.dynstr) }
  .rela.dyn : { *(.rela.dyn) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  .eh_frame_hdr : { *(.eh_frame_hdr) } :constants :unwind
  .eh_frame : { *(.eh_frame) } :constants

  /* Each segment takes a new page in memory, but not in the file. */
  . += CONSTANT(MAXPAGESIZE);
  .text : { *(.text .text.*) } :code
  .plt : { *(.plt) }

  . += CONSTANT(MAXPAGESIZE);
  .dynamic : { *(.dynamic) } :tables :dynamic :read_only_once_loaded
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) } :tables :read_only_once_loaded
  .got : { *(.got) }
  .got.plt : { *(.got.plt) }
  .bss.rel.ro (NOLOAD) : { . = ALIGN(CONSTANT(MAXPAGESIZE)); }

  . += CONSTANT(MAXPAGESIZE);
  .lrodata : { *(.lrodata) } :weights

  /DISCARD/ : { *(.comment) }
}
