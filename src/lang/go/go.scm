; Names and text

[(identifier) (package_identifier)] @token
(type_identifier) @token @role.type
(field_identifier) @property
(package_clause) @inert
[(comment) (label_name)] @comment
[(interpreted_string_literal_content) (raw_string_literal_content)] @string

; Expressions

(selector_expression operand: (_) @receiver field: (_) @member) @access
(qualified_type package: (_) @receiver name: (_) @member) @access
(call_expression function: (_) @callee arguments: (_) @operands) @call
(variadic_argument (_) @value) @spread
[(interpreted_string_literal) (raw_string_literal)] @literal
(binary_expression left: (_) @element operator: "+" right: (_) @element) @template
(return_statement (expression_list (_) @return))
(type_conversion_expression type: (generic_type) @callee) @call
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @callee) @call

; A key is a field in a struct's literal, and a value in a map's.
(keyed_element key: (literal_element (identifier) @shorthand))
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type)] @callee
  body: (literal_value (keyed_element key: (literal_element (identifier) @keyword @role.write))))

(parenthesized_expression (_) @inner) @wrapper
(unary_expression operand: (_) @inner) @wrapper
(pointer_type (_) @inner) @wrapper
(generic_type type: (_) @inner) @wrapper
(call_expression function: (index_expression operand: (_) @inner) @wrapper)

(assignment_statement left: (expression_list (_) @role.write))
(inc_statement (_) @role.write)
(dec_statement (_) @role.write)

; Scopes

[(function_declaration) (method_declaration) (func_literal) (method_elem) (function_type)] @scope.function
(struct_type) @scope.members
(interface_type) @scope.shape
[
  (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (type_case) (communication_case) (default_case) (type_spec)
] @scope.block

; Definitions

(function_declaration name: (_) @name result: (_)? @type body: (_)? @body) @define.function
((method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name result: (_)? @type body: (_)? @body) @define.function
  (#set! qualified))
(method_elem name: (_) @name result: (_)? @type) @define.function
(type_spec name: (_) @name type: (struct_type) @value) @define.class
(type_spec name: (_) @name type: (interface_type) @value) @define.interface
(type_spec name: (_) @name) @define.type
(type_alias name: (_) @name type: (_) @value) @define.type
(field_declaration name: (_) @name type: (_) @type) @define.variable
(parameter_declaration name: (_) @name type: (_) @type) @define.parameter
(variadic_parameter_declaration name: (_) @name) @define.parameter
(type_parameter_declaration name: (_) @name) @define.parameter

(struct_type (field_declaration_list (field_declaration !name type: (_) @base))) @owner
(interface_type (type_elem . (_) @base .)) @owner

(source_file (var_declaration [(var_spec name: (_) @name type: (_)? @type value: (_)? @value) @define.variable]))
(source_file (var_declaration (var_spec_list (var_spec name: (_) @name type: (_)? @type value: (_)? @value) @define.variable)))
(source_file (const_declaration (const_spec (identifier) @name) @define.variable))
((var_spec name: (_) @name type: (_)? @type value: (_)? @value) @define.variable (#set! ordered))
((const_spec (identifier) @name) @define.variable (#set! ordered))
((short_var_declaration left: (_) @name right: (_) @value) @define.variable (#set! ordered))
((range_clause left: (_) @name ":=") @define.variable (#set! ordered))
((receive_statement left: (_) @name ":=") @define.variable (#set! ordered))
((type_switch_statement alias: (_) @name @define.variable) (#set! ordered))
(expression_list (identifier) @element) @pattern

; Imports. One with no name of its own is found by its package's name.

(import_spec path: (_ (interpreted_string_literal_content) @specifier)) @import
(import_spec name: (package_identifier) @name path: (_ (interpreted_string_literal_content) @specifier)) @define.import
(import_spec name: (dot) path: (_ (interpreted_string_literal_content) @specifier)) @star

; Computed names, and fields that are set by position

[(binary_expression left: (interpreted_string_literal)) (binary_expression right: (interpreted_string_literal))] @lookup.built
((call_expression function: (selector_expression field: (_) @_function) arguments: (argument_list . (_) @lookup.member))
  (#any-of? @_function "MethodByName" "FieldByName"))
(composite_literal type: (_) @receiver body: (_) @lookup.position)
