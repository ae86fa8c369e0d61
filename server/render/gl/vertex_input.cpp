#include "server/render/gl/vertex_input.hpp"

namespace diorama::server::drawing {

VertexInput::VertexInput() {
    GLuint array = 0;
    gl::CreateVertexArrays(1, &array);
    array_ = {Object::Kind::vertex_array, array};
    // Each attribute reads from the binding of its own number.
    for (GLuint index = 0; index < attribute_count; ++index) {
        if (index == raw(Attribute::joints)) {
            gl::VertexArrayAttribIFormat(array, index, 4, GL_UNSIGNED_SHORT, 0);
        } else if (index == raw(Attribute::instance_node)) {
            gl::VertexArrayAttribIFormat(array, index, 2, GL_UNSIGNED_INT, 0);
        } else {
            gl::VertexArrayAttribFormat(array, index, index <= raw(Attribute::normal) ? 3 : 4, GL_FLOAT, GL_FALSE, 0);
        }
        gl::VertexArrayBindingDivisor(array, index, index < vertex_attribute_count ? 0 : 1);
    }
    gl::BindVertexArray(array);
}

void VertexInput::bind(const AttributeSources& sources, GLuint indices) const {
    for (GLuint index = 0; index < attribute_count; ++index) {
        const AttributeSource& source = sources.at(index);
        gl::VertexArrayVertexBuffer(array_.name(), index, source.buffer, static_cast<GLintptr>(source.offset),
                                    static_cast<GLsizei>(source.stride));
        (source.buffer != 0 ? gl::EnableVertexArrayAttrib : gl::DisableVertexArrayAttrib)(array_.name(), index);
    }
    gl::VertexArrayElementBuffer(array_.name(), indices);
}

}  // namespace diorama::server::drawing
