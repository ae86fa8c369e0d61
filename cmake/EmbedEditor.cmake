# cmake -DINPUT=FOLDER -DOUTPUT=FILE -P EmbedEditor.cmake defines editor_files() as the files of a folder.
# The assembler reads them, which takes no time, whereas a megabyte as a C++ literal takes seconds.
file(GLOB names RELATIVE "${INPUT}" "${INPUT}/*")
foreach(name ${names})
  string(MAKE_C_IDENTIFIER "diorama_editor_${name}" symbol)
  file(SIZE "${INPUT}/${name}" size)
  string(APPEND contents "asm(R\"asm(.pushsection .rodata\n.globl ${symbol}\n.hidden ${symbol}\n"
    "${symbol}: .incbin \"${INPUT}/${name}\"\n.popsection)asm\");\nextern \"C\" const char ${symbol}[];\n\n")
  string(APPEND entries "        {\"${name}\", {${symbol}, ${size}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"server/editor/editor_files.hpp\"\n\n${contents}"
  "std::span<const diorama::server::EditorFile> diorama::server::editor_files() {\n"
  "    static const EditorFile files[] = {\n${entries}    };\n    return files;\n}\n")
