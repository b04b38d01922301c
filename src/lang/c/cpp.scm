; What C++ adds.

; Names. A qualified name nests to the right, so each step names the head of the rest.

(namespace_identifier) @token @role.type
(operator_name) @token
(this) @this
(raw_string_content) @string
(destructor_name "~" @element @token @flag.nameless @flag.callable) @pattern

(qualified_identifier scope: (_) @receiver name: [
  (identifier) @member (type_identifier) @member (operator_name) @member (destructor_name "~" @member)
  (template_function name: (_) @member) (template_type name: (_) @member)
  (qualified_identifier scope: [(namespace_identifier) @member (template_type name: (_) @member)])
])
(qualified_identifier name: (_) @inner @element) @wrapper @pattern
(template_function name: (_) @inner @element) @wrapper @pattern
(template_type name: (_) @inner @element) @wrapper @pattern
(field_expression argument: (_) @receiver field: (template_method name: (_) @member)) @access
(field_expression field: (qualified_identifier) @inner) @wrapper

; Constructions

(type_descriptor type: (_) @inner !declarator) @wrapper
(new_expression type: (_) @callee) @call
(compound_literal_expression type: (_) @callee) @call
(compound_statement (declaration type: (_) @role.call declarator: [(identifier) (function_declarator)]))
(declaration type: (_) @role.call declarator: (init_declarator declarator: (identifier) value: [(argument_list) (initializer_list)]))
((field_initializer . (field_identifier) @role.call) (#match? @role.call "^[A-Z]"))
((field_initializer . (field_identifier) @role.write) (#not-match? @role.write "^[A-Z]"))

; Scopes

(lambda_expression) @scope.function
(class_specifier body: (_)) @scope.members
(enum_specifier ["class" "struct"] body: (_)) @scope.members
[(for_range_loop) (catch_clause) (if_statement) (friend_declaration)] @scope.block
(namespace_definition body: (_) @scope.namespace)

; Definitions

(class_specifier name: (_) @name body: (_) @body) @define.class
(namespace_definition name: [(namespace_identifier) @name (nested_namespace_specifier (namespace_identifier) @name .)] body: (_) @body @value) @define.module
(alias_declaration name: (_) @name type: (_) @value) @define.type
(concept_definition name: (_) @name) @define.type
((optional_parameter_declaration type: (_) @type declarator: (_) @name) @define.parameter (#set! hoist))
(for_range_loop type: (_) @type declarator: (_) @name @define.variable)
(reference_declarator (_) @element) @pattern
(structured_binding_declarator (_) @element) @pattern
(function_declarator declarator: (qualified_identifier name: [(identifier) @flag.callable (qualified_identifier name: (identifier) @flag.callable)]))

(field_declaration "virtual") @flag.virtual
(function_definition "virtual") @flag.virtual
(declaration "virtual") @flag.virtual

(_ (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)) @owner

; `using`

(using_declaration . "using" . (qualified_identifier name: [(identifier) @name @value (qualified_identifier name: (identifier) @name @value)])) @define.import
(namespace_alias_definition name: (_) @name . (namespace_identifier) @value) @define.import
