; Java.

; Names

(identifier) @token
((type_identifier) @token @role.type (#not-eq? @token "var"))
(this) @this
(super) @super
[(line_comment) (block_comment)] @comment
[(string_fragment) (multiline_string_fragment)] @string
(labeled_statement (identifier) @inert)
(break_statement (identifier) @inert)
(continue_statement (identifier) @inert)

(field_access object: (_) @receiver field: (identifier) @member) @access
(method_invocation object: (_) @receiver name: (_) @member @access)
(method_reference . (_) @receiver (identifier) @member .) @access
(method_reference . (_) @role.call "new")
(scoped_identifier scope: (_) @receiver name: (_) @member) @access
(scoped_type_identifier . (_) @receiver (type_identifier) @member .) @access
(annotation name: (_) @receiver arguments: (_ (element_value_pair key: (_) @member @access @role.call)))

(generic_type . (_) @inner) @wrapper
(annotated_type (_) @inner .) @wrapper
(parenthesized_expression (_) @inner) @wrapper
(cast_expression type: (_) @inner) @wrapper

; Roles

(string_literal) @literal
(binary_expression left: (_) @element operator: "+" right: (_) @element) @template
(method_invocation name: (_) @callee arguments: (_) @operands) @call
(object_creation_expression type: (_) @callee arguments: (_) @operands) @call
(explicit_constructor_invocation constructor: (_) @callee arguments: (_) @operands) @call
(return_statement (_) @return)
(assignment_expression left: (_) @role.write)
(update_expression (_) @role.write)
[(annotation name: (_) @role.type) (marker_annotation name: (_) @role.type)]

; Scopes

[(class_declaration) (interface_declaration) (enum_declaration) (record_declaration) (annotation_type_declaration)] @scope.members
(object_creation_expression type: (_) @base (class_body) @scope.members @owner)
(enum_declaration name: (_) @base body: (_ (enum_constant body: (_) @scope.members @owner)))
[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @scope.function
[
  (block) (lambda_expression) (for_statement) (enhanced_for_statement) (if_statement) (catch_clause)
  (try_with_resources_statement) (switch_block) (switch_rule)
] @scope.block

; Definitions

(class_declaration name: (_) @name body: (_) @body) @define.class
(record_declaration name: (_) @name body: (_) @body) @define.class
(interface_declaration name: (_) @name body: (_) @body) @define.interface
(annotation_type_declaration name: (_) @name body: (_) @body) @define.interface
(enum_declaration name: (_) @name body: (_) @body) @define.enum
(enum_constant name: (_) @name) @define.variable
((type_parameter (type_identifier) @name) @define.type (#set! inner))

(method_declaration type: (_) @type name: (_) @name body: (_)? @body) @define.function
(annotation_type_element_declaration type: (_) @type name: (_) @name) @define.function
(constructor_declaration name: (_) @name body: (_) @body) @define.function
(compact_constructor_declaration name: (_) @name body: (_) @body) @define.function

(field_declaration type: (_) @type declarator: (_ name: (_) @name value: (_)? @value)) @define.variable
(constant_declaration type: (_) @type declarator: (_ name: (_) @name value: (_)? @value)) @define.variable
; A record's component is read as a method too.
((record_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @name) @define.variable)) (#set! property))
((local_variable_declaration type: (_) @type declarator: (_ name: (_) @name value: (_)? @value) @define.variable) (#set! ordered))
(enhanced_for_statement type: (_) @type name: (_) @name @define.variable)
(resource type: (_) @type name: (_) @name value: (_) @value) @define.variable
(instanceof_expression right: (_) @type name: (_) @name @define.variable)
(type_pattern . (_) @type (identifier) @name .) @define.variable
(record_pattern_component . (_) @type (identifier) @name .) @define.variable
(catch_formal_parameter (catch_type . (_) @type .) name: (_) @name) @define.variable
(catch_formal_parameter name: (_) @name) @define.variable
(formal_parameter type: (_) @type name: (_) @name) @define.parameter
(spread_parameter (variable_declarator name: (_) @name)) @define.parameter
(lambda_expression parameters: (identifier) @name @define.parameter)
(inferred_parameters (identifier) @name @define.parameter)

(modifiers ["public" "protected" "private"] @visibility)
(class_declaration (modifiers "abstract") name: (_) @flag.abstract)
(class_declaration (superclass (_) @base)) @owner
(_ (super_interfaces (type_list (_) @base))) @owner
(interface_declaration (extends_interfaces (type_list (_) @base))) @owner
(_ (modifiers [(annotation) (marker_annotation)] @decorator) name: (_) @name)
(field_declaration (modifiers [(annotation) (marker_annotation)] @decorator) declarator: (_ name: (_) @name))


; Packages and imports. A package clause is a star whose path is one inert token.

(package_declaration [(identifier) (scoped_identifier)] @token @inert @value) @star
(import_declaration) @region.import @import
(import_declaration (scoped_identifier name: (_) @name @value) .) @define.import
(import_declaration [(identifier) (scoped_identifier)] @value (asterisk)) @star

; Computed names

[(binary_expression left: (string_literal)) (binary_expression right: (string_literal))] @lookup.built
((method_invocation object: [(class_literal (_) @receiver) (_)]? name: (_) @_function arguments: (argument_list . (_) @lookup.member))
  (#any-of? @_function "getMethod" "getDeclaredMethod" "getField" "getDeclaredField"))
(record_pattern . (_) @receiver (record_pattern_body (_) @lookup.matched))
