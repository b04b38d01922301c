; Kotlin.

; Names

((identifier) @token (#not-any-of? @token "true" "false" "null"))
(this_expression . "this" .) @this
(super_expression) @super
(constructor_delegation_call "this" @this @role.call)
(constructor_delegation_call "super" @super @role.call)
[(line_comment) (block_comment)] @comment
(string_content) @string

(navigation_expression . (_) @receiver (identifier) @member .) @access
(callable_reference (user_type) @receiver (identifier) @member) @access
(infix_expression . (_) @receiver . (identifier) @member @access @role.call . (_))
(user_type (identifier) @role.type)
(user_type (identifier) @receiver . (identifier) @member @access)
(import (qualified_identifier (identifier) @receiver . (identifier) @member @access))
(value_argument . (identifier) @keyword . "=")
(call_expression . (_) @callee (value_arguments (value_argument . (identifier) @keyword . "=")))

(user_type (identifier) @inner .) @wrapper
(user_type (identifier) @inner . (type_arguments) .) @wrapper
(nullable_type (user_type) @inner) @wrapper
(parenthesized_expression (_) @inner) @wrapper
(as_expression right: (_) @inner) @wrapper
(unary_expression argument: (_) @inner "!!") @wrapper

; Roles

(call_expression . [(identifier) (navigation_expression)] @callee) @call
(call_expression . (call_expression) @inner . (annotated_lambda)) @wrapper
(delegation_specifier (constructor_invocation (user_type) @callee) @call)
(assignment left: (_) @role.write)
(unary_expression argument: (_) @role.write operator: ["++" "--"])

; The grammar reads `Box<Int>(1)` as two comparisons.
(binary_expression left: (binary_expression left: (_) @role.call operator: "<") operator: ">" right: (parenthesized_expression))

; Scopes. The members of a companion are its class's, unless it has bases of its own.

[(class_declaration) (object_declaration)] @scope.members
(object_literal (class_body) @scope.members)
(companion_object (delegation_specifiers) (class_body) @scope.members)
[(function_declaration) (secondary_constructor) (lambda_literal) (anonymous_function)] @scope.function
[(block) (for_statement) (catch_block) (when_expression) (getter) (setter) (function_type) (type_alias)] @scope.block

; Definitions

(class_declaration "interface" name: (_) @name (class_body)? @body) @define.interface
(class_declaration name: (_) @name (enum_class_body) @body) @define.enum
(class_declaration name: (_) @name (class_body)? @body) @define.class
(object_declaration name: (_) @name (class_body)? @body) @define.class
(type_alias type: (_) @name (user_type)? @value) @define.type
(enum_entry (identifier) @name) @define.variable
(class_declaration name: (_) @base (enum_class_body (enum_entry (class_body) @scope.members @owner)))
((type_parameter (identifier) @name) @define.type (#set! inner))

(function_declaration name: (_) @name (function_value_parameters) . [(user_type) (nullable_type)] @type (function_body)? @body) @define.function
(function_declaration name: (_) @name (function_body)? @body) @define.function
(secondary_constructor "constructor" @token @name (block)? @body) @define.function

(class_parameter (identifier) @name . [(user_type) (nullable_type)] @type) @define.variable
(class_parameter (identifier) @name . ":") @define.variable
((property_declaration (variable_declaration (identifier) @name [(user_type) (nullable_type)] @type)) @define.variable (#set! ordered))
((property_declaration (variable_declaration (identifier) @name) "=" . (_) @value) @define.variable (#set! ordered))
(lambda_parameters (variable_declaration (identifier) @name [(user_type) (nullable_type)]? @type) @define.parameter)
(variable_declaration (identifier) @name [(user_type) (nullable_type)]? @type) @define.variable
(parameter (identifier) @name [(user_type) (nullable_type)]? @type) @define.parameter
(setter (identifier) @name @define.parameter)
(catch_block (identifier) @name @define.variable (user_type) @type)

(class_declaration (delegation_specifiers (delegation_specifier [(user_type) @base (_ (user_type) @base)]))) @owner
(object_declaration (delegation_specifiers (delegation_specifier [(user_type) @base (_ (user_type) @base)]))) @owner
(object_literal (delegation_specifiers (delegation_specifier [(user_type) @base (_ (user_type) @base)])) (class_body) @owner)
(companion_object (delegation_specifiers (delegation_specifier [(user_type) @base (_ (user_type) @base)])) (class_body) @owner)
(property_declaration (variable_declaration (identifier) @flag.setter) (setter))
(visibility_modifier) @visibility
(class_declaration (modifiers (inheritance_modifier "abstract")) name: (_) @flag.abstract)
(_ (modifiers (annotation) @decorator) name: (_) @name)
(function_declaration (modifiers (function_modifier "operator") @decorator) name: (_) @name)

; Packages and imports. A package clause is a star whose path is one inert token.

(package_header (qualified_identifier) @token @inert @value) @star
(import) @region.import @import
(import (qualified_identifier (identifier) @value .) (identifier) @name) @define.import
((import (qualified_identifier (identifier) @name @value .) .) @define.import (#not-match? @define.import "[*]"))
(import (qualified_identifier (identifier) @value .) "*") @star

; Computed names

[(binary_expression left: (string_literal)) (binary_expression right: (string_literal)) (string_literal)] @lookup.built
((call_expression (navigation_expression (identifier) @_function .) (value_arguments . (value_argument (_) @lookup.member .)))
  (#any-of? @_function "getMethod" "getDeclaredMethod" "getField" "getDeclaredField"))
((navigation_expression . [(navigation_expression . (_) @receiver) (callable_reference . (_) @receiver)] @_class (identifier) @lookup.member .)
  (#match? @_class "::class$") (#match? @lookup.member "^(declared)?([mM]embers?)?([fF]unctions|Properties)?$"))
