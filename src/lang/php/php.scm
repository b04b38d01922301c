; PHP. A variable's token is its name without the `$`.

; Names

(name) @token
((variable_name (name) @this) (#eq? @this "this"))
([(relative_scope) (name)] @this (#any-of? @this "self" "static"))
((relative_scope) @super (#eq? @super "parent"))
(comment) @comment
[(string_content) (nowdoc_string) (text)] @string
(namespace_name) @inert
(named_label_statement (name) @inert)
(goto_statement (name) @inert)

(member_access_expression object: (_) @receiver name: (name) @member) @access
(nullsafe_member_access_expression object: (_) @receiver name: (name) @member) @access
(member_call_expression object: (_) @receiver name: (name) @member @access @callee) @call
(nullsafe_member_call_expression object: (_) @receiver name: (name) @member @access @callee) @call
(scoped_call_expression scope: (_) @receiver name: (name) @member @access @callee) @call
(scoped_property_access_expression scope: (_) @receiver name: (variable_name (name) @member)) @access
(class_constant_access_expression . (_) @receiver . (name) @member) @access
(use_as_clause (name) @property)
(argument name: (name) @keyword)
(function_call_expression function: (_) @callee arguments: (_ (argument name: (name) @keyword)))
(object_creation_expression (_) @callee (arguments (argument name: (name) @keyword)))

(variable_name (name) @inner) @wrapper
(qualified_name (name) @inner) @wrapper
(relative_name (name) @inner) @wrapper
(optional_type (_) @inner) @wrapper
(parenthesized_expression (_) @inner) @wrapper

; Roles

(named_type (_) @role.type)
(attribute . (_) @role.type)
(binary_expression "instanceof" right: [(name) (qualified_name)] @role.type)
(function_call_expression function: (_) @callee) @call
(object_creation_expression . [(name) (qualified_name) (relative_name)] @callee) @call
(assignment_expression left: (scoped_property_access_expression) @role.write)
(augmented_assignment_expression left: (_) @role.write)
(update_expression argument: (_) @role.write)

; Scopes. A closure may share the variables of its function, so it has only its parameters to itself.

[(class_declaration) (interface_declaration) (trait_declaration) (enum_declaration)] @scope.members
(anonymous_class body: (_) @scope.members)
(namespace_definition body: (_) @scope.namespace)
[(function_definition) (method_declaration) (property_hook)] @scope.function
[(anonymous_function) (arrow_function)] @scope.block
(global_declaration (variable_name (name) @global))

; Definitions

(class_declaration name: (_) @name body: (_) @body) @define.class
(trait_declaration name: (_) @name body: (_) @body) @define.class
(interface_declaration name: (_) @name body: (_) @body) @define.interface
(enum_declaration name: (_) @name body: (_) @body) @define.enum
(enum_case name: (_) @name) @define.variable
(const_element . (name) @name) @define.variable
(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @define.function
(method_declaration name: (_) @name return_type: (_)? @type body: (_)? @body) @define.function

(property_declaration type: (_)? @type (property_element name: (_ (name) @name))) @define.variable
((property_promotion_parameter type: (_)? @type name: (variable_name (name) @name)) @define.parameter (#set! property))
(simple_parameter type: (_)? @type name: (_ (name) @name)) @define.parameter
(variadic_parameter name: (_ (name) @name)) @define.parameter
((assignment_expression left: [(variable_name (name) @name) (member_access_expression name: (name)) @name] right: (_) @value) @define.variable (#set! hoist))
((foreach_statement "as" . [
  (variable_name (name) @name @define.variable) (by_ref (variable_name (name) @name @define.variable))
  (pair (variable_name (name) @name @define.variable))
]) (#set! hoist))
((list_literal (variable_name (name) @name @define.variable)) (#set! hoist))
((catch_clause name: (_ (name) @name @define.variable)) (#set! hoist))
((static_variable_declaration name: (_ (name) @name)) @define.variable (#set! hoist))

(class_declaration [(base_clause (_) @base) (class_interface_clause (_) @base)]) @owner
(interface_declaration (base_clause (_) @base)) @owner
(enum_declaration (class_interface_clause (_) @base)) @owner
(anonymous_class [(base_clause (_) @base) (class_interface_clause (_) @base)] body: (_) @owner)
(_ body: (_ (use_declaration [(name) (qualified_name)] @base))) @owner
(visibility_modifier) @visibility
(_ attributes: (_ (attribute_group (attribute) @decorator)) name: (name) @name)

; Namespaces and imports. A namespace's declaration is a star whose path is one inert token.

(namespace_definition name: (_) @token @value !body) @star
(namespace_definition name: (_) @token @value body: (_) @star)
(namespace_use_declaration) @region.import
(namespace_use_clause . [(name) (qualified_name)] @value alias: (name) @name) @define.import
(namespace_use_clause [(name) @name @value (qualified_name (name) @name @value)] !alias) @define.import

; Computed names

[(binary_expression left: (string)) (binary_expression right: (string)) (encapsed_string (variable_name))] @lookup.built
(member_call_expression object: (_) @receiver name: [(variable_name) (binary_expression) (encapsed_string)] @lookup.member)
(scoped_call_expression scope: (_) @receiver name: [(variable_name) (binary_expression) (encapsed_string)] @lookup.member)
(member_access_expression object: (_) @receiver name: [(variable_name) (binary_expression) (encapsed_string)] @lookup.store)

; Keys that may become the names of arguments

(argument (variadic_unpacking) @keywords)
(array_element_initializer . (_ (string_content) @string_key) "=>")
(assignment_expression left: (subscript_expression (_ (string_content) @string_key)))
