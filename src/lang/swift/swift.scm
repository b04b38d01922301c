; Names and text. `$name` and a name in backticks hold the name that they stand for.

((simple_identifier) @token (#not-match? @token "^[$`]"))
((simple_identifier) @code (#match? @code "^[$`]"))
(type_identifier) @token @role.type
(init_declaration "init" @token)
(self_expression) @this
(super_expression) @super
[(comment) (multiline_comment)] @comment
[(line_str_text) (multi_line_str_text)] @string
(parameter external_name: (_) @inert)

; Expressions

((navigation_expression target: (_) @receiver suffix: (navigation_suffix suffix: (simple_identifier) @member)) @access
  (#not-match? @member "^[$`]"))
((prefix_expression operation: "." target: (simple_identifier) @property) (#not-match? @property "^[$`]"))
((pattern "." . (simple_identifier) @property) (#not-match? @property "^[$`]"))
(user_type (type_identifier) . (type_identifier) @property)
(value_argument_label (simple_identifier) @keyword)
(call_expression . (_) @callee (call_suffix (value_arguments (value_argument name: (value_argument_label (simple_identifier) @keyword)))))

((call_expression . (_) @callee . (call_suffix) @_suffix) @call (#not-match? @_suffix "^\\["))
; The grammar reads `a + f()` as a call of `a + f`.
((call_expression . [(_ rhs: (_) @role.call) (prefix_expression target: (_) @role.call)] . (call_suffix) @_suffix)
  (#not-match? @_suffix "^\\["))
(constructor_expression constructed_type: (user_type (type_identifier) @callee)) @call
(user_type . (type_identifier) @inner . (type_arguments) .) @wrapper
(optional_type wrapped: (_) @inner) @wrapper
(assignment target: (_) @role.write)

; Scopes. What `if let` and `for` bind is not seen by the `else` branch or the collection.

[(class_body) (enum_class_body) (protocol_body)] @scope.members
[
  (function_declaration) (protocol_function_declaration) (init_declaration) (deinit_declaration)
  (subscript_declaration) (computed_property) (lambda_literal)
] @scope.function
[(statements) (if_statement) (while_statement) (for_statement) (switch_entry) (catch_block)] @scope.block
(if_statement (else) [(statements) (if_statement)] @scope.outer)
(for_statement collection: (_) @scope.outer)

; Types

(class_declaration declaration_kind: "enum" name: (type_identifier) @name body: (_) @value @body) @define.enum
(class_declaration name: (type_identifier) @name body: (_) @value @body) @define.class
(class_declaration declaration_kind: "extension" name: (_) @owner body: (_) @extension)
(protocol_declaration name: (type_identifier) @name body: (_) @value @body) @define.interface
(typealias_declaration (type_identifier) @name) @define.type
(associatedtype_declaration (type_identifier) @name) @define.type
(class_declaration (inheritance_specifier inherits_from: (_) @base) body: (_) @owner)
(protocol_declaration (inheritance_specifier inherits_from: (_) @base) body: (_) @owner)

; Functions. Any member may be overridden.

((function_declaration name: (simple_identifier) @name body: (_) @body) @define.function (#set! virtual))
((protocol_function_declaration "func" . (simple_identifier) @name) @define.function (#set! virtual))
(init_declaration "init" @name body: (_)? @body) @define.function
(parameter (simple_identifier) @name . ":" . [(user_type) (optional_type)] @type) @define.parameter
(parameter (simple_identifier) @name . ":") @define.parameter
(lambda_parameter name: (simple_identifier) @name) @define.parameter

; Variables. `if let x` has no value, and goes on meaning the outer `x`.

(pattern (pattern) @element) @pattern
((statements (property_declaration (pattern) @name . (type_annotation (_) @type) . value: (_) @value) @define.variable) (#set! fresh) (#set! inner))
((statements (property_declaration (pattern) @name . value: (_) @value) @define.variable) (#set! fresh) (#set! inner))
((statements (property_declaration (pattern) @name) @define.variable) (#set! ordered) (#set! inner))
((property_declaration (pattern) @name . (type_annotation (_) @type)) @define.variable (#set! virtual))
((property_declaration (pattern) @name . value: (_) @value) @define.variable (#set! virtual))
((property_declaration (pattern) @name) @define.variable (#set! virtual))
(property_declaration [(willset_didset_block) (computed_property (computed_setter))]) @flag.setter
(enum_entry name: (simple_identifier) @name) @define.variable
([
  (if_statement bound_identifier: (_) @name @define.variable . "=" . (_) @value)
  (guard_statement bound_identifier: (_) @name @define.variable . "=" . (_) @value)
  (while_statement bound_identifier: (_) @name @define.variable . "=" . (_) @value)
] (#set! fresh))
(for_statement item: (_) @name @define.variable)
(switch_pattern (pattern (pattern bound_identifier: (_) @name @define.variable)))
((protocol_property_declaration (pattern bound_identifier: (_) @name)) @define.variable (#set! virtual))

; Visibility

(visibility_modifier) @visibility
