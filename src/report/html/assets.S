/* The page's files as C strings. html.cmake builds them, and puts their folder on the path. */
.macro embed name, file
  .global \name
\name:
  .incbin "\file"
  .byte 0
.endm

.section .rodata
embed waveprof_page_html, page.html
embed waveprof_page_style, style.css
embed waveprof_page_script, main.js

.section .note.GNU-stack, "", %progbits
