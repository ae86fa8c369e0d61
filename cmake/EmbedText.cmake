# cmake -DINPUT=FILE -DOUTPUT=FILE -P EmbedText.cmake writes a text file as a C++ string literal.
file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "R\"embedded(${text})embedded\"\n")
