; Names and text

(identifier) @token
(comment) @comment
[(string_content) (multiline_string)] @string
[(block_label) (break_label)] @inert

; Expressions

(field_expression member: (_) @property)
(field_expression !object member: (_) @inner) @wrapper
(field_expression object: (_) @receiver member: (_) @member) @access
(call_expression function: (_) @callee) @call
(struct_initializer . (_) @callee) @call
(pointer_type (_) @inner .) @wrapper
(nullable_type (_) @inner .) @wrapper
(_ type: (_) @role.type)
(assignment_expression left: (_) @role.write)
; The grammar takes an assignment statement for a declaration.
(variable_declaration . (_) @role.write)

; Scopes

(function_declaration) @scope.function
[(struct_declaration) (enum_declaration) (union_declaration) (opaque_declaration) (error_set_declaration)] @scope.namespace
(block) @scope.block
(_ (payload)) @scope.block

; Definitions

(function_declaration name: (_) @name body: (_)? @body) @define.function
(parameter name: (_) @name type: (_) @type) @define.parameter
(payload (identifier) @name @define.variable)
((container_field name: (identifier) @name type: (_)? @type) @define.variable (#set! unbound))
((error_set_declaration (identifier) @name @define.variable) (#set! unbound))

(variable_declaration "const" . (identifier) @name [(struct_declaration) (union_declaration) (opaque_declaration)] @value) @define.class
(variable_declaration "const" . (identifier) @name [(enum_declaration) (error_set_declaration)] @value) @define.enum
; `const f = module.f` is how a name is imported.
((variable_declaration "const" . (identifier) @name . (field_expression member: (_) @_member) @value .) @define.variable
  (#eq? @name @_member) (#set! alias))
(variable_declaration ["const" "var"] . (identifier) @name type: (_) @type) @define.variable
(variable_declaration ["const" "var"] . (identifier) @name . (struct_initializer) @value .) @define.variable
(variable_declaration ["const" "var"] . (identifier) @name) @define.variable
