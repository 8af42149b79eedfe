/* The layout of a shared library. The weights come last, so that code is near all else however large they are. */
/* Each line about the GNU property is left out for a target that has none. */

PHDRS {
  constants PT_LOAD FILEHDR PHDRS FLAGS(4);
  code PT_LOAD FLAGS(5);
  tables PT_LOAD FLAGS(6);
  weights PT_LOAD FLAGS(4);
  dynamic PT_DYNAMIC FLAGS(6);
  read_only_once_loaded PT_GNU_RELRO FLAGS(4);
  property_note PT_NOTE FLAGS(4);
  build_id PT_NOTE FLAGS(4);
  property 0x6474e553 FLAGS(4); /* PT_GNU_PROPERTY */
  unwind PT_GNU_EH_FRAME FLAGS(4);
  stack PT_GNU_STACK FLAGS(6);
}

SECTIONS {
  . = SIZEOF_HEADERS;
  .note.gnu.property : { *(.note.gnu.property) } :constants :property_note :property
  .note.gnu.build-id : { *(.note.gnu.build-id) } :constants :build_id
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
  .plt.sec : { *(.plt.sec) }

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
