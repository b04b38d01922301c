; C#.

; Names

[(identifier) (implicit_parameter)] @token
"this" @this
"base" @super
(comment) @comment
[(string_literal_content) (string_content) (raw_string_content)] @string
(labeled_statement (identifier) @inert)

(member_access_expression expression: _ @receiver name: [(identifier) @member (generic_name (identifier) @member)]) @access
(qualified_name qualifier: (_) @receiver name: [(identifier) @member (generic_name (identifier) @member)]) @access
(member_binding_expression name: [(identifier) @property @inner (generic_name (identifier) @property @inner)]) @wrapper
(conditional_access_expression condition: (_) @receiver [
  (member_binding_expression name: (identifier) @member @access)
  (invocation_expression function: (member_binding_expression name: (identifier) @member @access))
])
(alias_qualified_name name: (identifier) @property @inner) @wrapper
(initializer_expression (assignment_expression left: (identifier) @property))
(object_creation_expression type: (_) @receiver initializer: (_ (assignment_expression left: (identifier) @member @access)))
(with_initializer . (identifier) @property @role.write)
(subpattern . (identifier) @property . ":")
(attribute_argument name: (identifier) @property)
(argument name: (identifier) @keyword)
(invocation_expression function: (_) @callee arguments: (_ (argument name: (identifier) @keyword)))

(generic_name (identifier) @inner) @wrapper
(nullable_type type: (_) @inner) @wrapper
(parenthesized_expression (_) @inner) @wrapper
(cast_expression type: (_) @inner) @wrapper
(as_expression right: (_) @inner @role.type) @wrapper
(postfix_unary_expression (_) @inner "!") @wrapper

; Roles

(_ type: [(identifier) (generic_name) (qualified_name)] @role.type)
(method_declaration returns: (_) @role.type)
(type_argument_list (_) @role.type)
(attribute name: (_) @role.type)
(explicit_interface_specifier (_) @role.type)
(invocation_expression function: (_) @callee) @call
(object_creation_expression type: (_) @callee) @call
(constructor_initializer ["this" "base"] @role.call)
(primary_constructor_base_type type: (_) @role.call)
; `new()` constructs the type that its variable is declared with.
(variable_declaration type: (_) @role.call (variable_declarator (implicit_object_creation_expression)))
(assignment_expression left: (_) @role.write)
(postfix_unary_expression (_) @role.write ["++" "--"])
(prefix_unary_expression ["++" "--"] (_) @role.write)

; Scopes

[(class_declaration) (struct_declaration) (record_declaration) (interface_declaration) (enum_declaration)] @scope.members
(namespace_declaration body: (_) @scope.namespace)
[(method_declaration) (constructor_declaration) (local_function_statement) (delegate_declaration)] @scope.function
[
  (block) (lambda_expression) (anonymous_method_expression) (for_statement) (foreach_statement) (catch_clause)
  (using_statement) (switch_section) (switch_expression_arm) (query_expression) (arrow_expression_clause)
  (operator_declaration) (conversion_operator_declaration) (indexer_declaration)
] @scope.block

; Definitions

(class_declaration name: (_) @name body: (_)? @body) @define.class
(struct_declaration name: (_) @name body: (_)? @body) @define.class
(record_declaration name: (_) @name body: (_)? @body) @define.class
(interface_declaration name: (_) @name body: (_)? @body) @define.interface
(enum_declaration name: (_) @name body: (_)? @body) @define.enum
(delegate_declaration name: (_) @name) @define.type
(enum_member_declaration name: (_) @name) @define.variable
((type_parameter name: (_) @name) @define.type (#set! inner))
((_ (modifier) @_modifier name: (_) @flag.partial) (#eq? @_modifier "partial"))

(method_declaration returns: (_) @type name: (_) @name body: (_)? @body) @define.function
(local_function_statement type: (_) @type name: (_) @name body: (_)? @body) @define.function
(constructor_declaration name: (_) @name body: (_)? @body) @define.function

(property_declaration type: (_) @type name: (_) @name accessors: (_)? @body) @define.variable
(property_declaration name: (_) @flag.setter accessors: (_ (accessor_declaration name: "set")))
(event_declaration type: (_) @type name: (_) @name) @define.variable
(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @define.variable
(record_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @define.variable))
(class_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @define.variable))
(struct_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @define.variable))
(variable_declaration type: (_) @type (variable_declarator name: (_) @name "=" . (_) @value) @define.variable)
(variable_declaration type: (_) @type (variable_declarator name: (_) @name) @define.variable)
(foreach_statement type: (_) @type left: (identifier) @name @define.variable)
(catch_declaration type: (_) @type name: (_) @name) @define.variable
(declaration_expression type: (_) @type name: (_) @name) @define.variable
(declaration_pattern type: (_) @type name: (_) @name) @define.variable
(parenthesized_variable_designation name: (identifier) @name @define.variable)
(from_clause name: (_) @name) @define.variable
(let_clause name: (_) @name) @define.variable
(parameter type: (_)? @type name: (_) @name) @define.parameter
(parameter_list name: (_) @name @define.parameter)
(implicit_parameter) @name @define.parameter

(_ (base_list [(identifier) @base (generic_name) @base (qualified_name) @base (primary_constructor_base_type type: (_) @base)])) @owner
((modifier) @visibility (#any-of? @visibility "public" "internal" "protected" "private"))
(_ (attribute_list (attribute) @decorator) name: (_) @name)

; Namespaces and imports. A namespace's declaration is a star whose path is one inert token.

(file_scoped_namespace_declaration name: (_) @token @inert @value) @star
(namespace_declaration name: (_) @token @inert @value body: (_) @star)
(using_directive) @region.import
(using_directive name: (_) @name . (_) @value) @define.import
(using_directive !name [(identifier) (qualified_name) (generic_name)] @value) @star

; Computed names

[(binary_expression left: (string_literal)) (binary_expression right: (string_literal)) (interpolated_string_expression)] @lookup.built
((invocation_expression function: (member_access_expression expression: [(typeof_expression type: (_) @receiver) (_)]? name: (_) @_function)
  arguments: (argument_list . (_) @lookup.member))
  (#any-of? @_function "GetMethod" "GetProperty" "GetField"))
