; Names and text

[(identifier) (identifier_dollar_escaped)] @token
((ERROR) @token (#match? @token "^[A-Za-z_][A-Za-z0-9_]*$"))
(type_identifier) @token @role.type
"this" @this
"super" @super
[(comment) (block_comment) (documentation_comment)] @comment
[(template_chars_single_single) (template_chars_double_single) (template_chars_single) (template_chars_double)] @string
(typed_identifier name: (_) @inert)
(combinator (identifier) @property @role.import)

; Expressions

(_ property: (identifier) @property)
(_ object: _ @receiver property: (identifier) @member) @access
(type (type_identifier) . (type_identifier) @property)
(cascade_selector (identifier) @property)
(field_formal_parameter name: (_) @property @role.write)
(super_formal_parameter (identifier) @property @role.write)
(field_initializer name: (_) @property @role.write)
(label (identifier) @property)
(call_expression function: (_) @callee arguments: (arguments (named_argument (label (identifier) @keyword))))

(call_expression function: (_) @callee) @call
(cascade_call_expression property: (_) @role.call)
(new_expression type: (type (type_identifier) @role.call))
(const_object_expression type: (type (type_identifier) @role.call))
(instantiation_expression function: (_) @inner) @wrapper
(type . (type_identifier) @inner .) @wrapper
(assignable_expression) @role.write

; Scopes

[(class_body) (enum_body) (extension_body)] @scope.members
[
  (function_declaration) (getter_declaration) (setter_declaration) (method_declaration)
  (local_function_declaration) (function_expression)
] @scope.function
(declaration [(function_signature) (getter_signature) (setter_signature) (constructor_signature) (constant_constructor_signature)]) @scope.function
[(block) (for_statement) (for_element) (switch_statement_case) (switch_expression_case)] @scope.block
(for_statement value: (_) @scope.outer)

; Types

(class_declaration name: (_) @name body: (_) @value @body) @define.class
(mixin_declaration name: (_) @name body: (_) @value @body) @define.interface
(enum_declaration name: (_) @name body: (_) @value @body) @define.enum
(extension_declaration name: (_) @name body: (_) @value @body) @define.class
(type_alias . (type_identifier) @name "=") @define.type
(class_declaration [(superclass (type) @base) (superclass (mixins (type) @base)) (interfaces (type) @base)] body: (_) @owner)
(mixin_declaration (type) @base body: (_) @owner)
(extension_declaration class: (_) @base body: (_) @owner)

; Functions. Any member can be overridden.

((method_declaration signature: (method_signature [
  (function_signature name: (_) @name) (getter_signature name: (_) @name) (setter_signature name: (_) @name)
  (constructor_signature name: (identifier) @name . parameters: (_))
  (factory_constructor_signature name: (identifier) @name . parameters: (_))]) body: (_) @body) @define.function
  (#set! virtual))
((declaration [
  (function_signature name: (_) @name) (getter_signature name: (_) @name) (setter_signature name: (_) @name)
  (constructor_signature name: (identifier) @name . parameters: (_))
  (constant_constructor_signature name: (identifier) @name . parameters: (_))]) @define.function
  (#set! virtual))
(function_declaration signature: (_ name: (_) @name) body: (_) @body) @define.function
(getter_declaration signature: (_ name: (_) @name) body: (_) @body) @define.function
(setter_declaration signature: (_ name: (_) @name) body: (_) @body) @define.function
(getter_signature name: (_) @flag.getter)
(setter_signature name: (_) @flag.setter)
(local_function_declaration (function_signature name: (_) @name) (function_body) @body) @define.function

; Variables

(formal_parameter (type) @type . (identifier) @name) @define.parameter
(formal_parameter (identifier) @name) @define.parameter
(initialized_variable_declaration (type) @type name: (_) @name) @define.variable
(initialized_variable_declaration name: (_) @name value: (_)? @value) @define.variable
((declaration (type) @type (initialized_identifier_list (initialized_identifier name: (_) @name) @define.variable)) (#set! virtual))
((initialized_identifier name: (_) @name value: (_)? @value) @define.variable (#set! virtual))
(static_final_declaration name: (_) @name value: (_) @value) @define.variable
(enum_entry name: (_) @name) @define.variable
((for_statement name: (_) @name @define.variable) @_loop (#match? @_loop "^[^(]*\\(\\s*\\S+\\s+\\S+(\\s+\\S+)*?\\s+in\\s"))
(pattern_variable_declaration (_ (variable_pattern name: (_) @name) @define.variable))
