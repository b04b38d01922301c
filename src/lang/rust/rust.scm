; Names and text

[(identifier) (shorthand_field_identifier) (self) (super) (crate)] @token
(type_identifier) @token @role.type
(field_identifier) @property
([(identifier) (type_identifier)] @this (#eq? @this "Self"))
(field_expression value: (self) @this)
((metavariable) @token (#eq? @token "$crate"))
[(lifetime) (label)] @inert
[(line_comment) (block_comment)] @comment
(string_content) @string

; Expressions

(field_expression value: (_) @receiver field: (field_identifier) @member) @access
(scoped_identifier path: (_) @receiver @role.type name: (_) @member) @access
(scoped_type_identifier path: (_) @receiver @role.type name: (_) @member) @access
(scoped_identifier !path name: (_) @inner) @wrapper
(call_expression function: (_) @callee arguments: (_) @operands) @call
(return_expression (_) @return)
(macro_invocation macro: (_) @role.call)
(struct_expression name: (_) @callee) @call
(struct_expression name: (_) @callee body: (_ (field_initializer field: (field_identifier) @keyword @role.write)))
(struct_expression name: (_) @callee body: (_ (shorthand_field_initializer (identifier) @shorthand)))
(struct_pattern type: (_) @callee (field_pattern name: (field_identifier) @keyword))
(shorthand_field_identifier) @shorthand

(parenthesized_expression (_) @inner) @wrapper
(reference_expression value: (_) @inner) @wrapper
(generic_function function: (_) @inner) @wrapper
(generic_type type: (_) @inner) @wrapper
(generic_type_with_turbofish type: (_) @inner) @wrapper
(reference_type type: (_) @inner) @wrapper
(dynamic_type trait: (_) @inner) @wrapper
(abstract_type trait: (_) @inner) @wrapper
(bracketed_type (qualified_type alias: (_) @inner)) @wrapper

(assignment_expression left: (_) @role.write)
(compound_assignment_expr left: (_) @role.write)

; A macro's arguments are only tokens, but their neighbours give their use away.

(token_tree (_) @receiver . "::" . (identifier) @member)
(token_tree (_) @receiver . "." . (identifier) @member)
(token_tree (self) @this . ".")
((token_tree (identifier) @role.call . (token_tree) @_arguments) (#match? @_arguments "^\\("))
(token_tree (identifier) @role.call . "!")
(token_tree (identifier) @shorthand)
(token_repetition (identifier) @shorthand)
(token_repetition "." . (identifier) @property)
(token_repetition "::" . (identifier) @property)
((token_repetition (identifier) @role.call . (token_tree) @_arguments) (#match? @_arguments "^\\("))
(token_tree [(string_literal (string_content) @code) (raw_string_literal (string_content) @code)])
(source_file (macro_invocation (token_tree) @code))
(declaration_list (macro_invocation (token_tree) @code))

; Scopes

[(function_item) (function_signature_item) (closure_expression) (macro_definition)] @scope.function
[(struct_item) (union_item) (enum_item) (trait_item) (impl_item)] @scope.members
(enum_variant body: (field_declaration_list)) @scope.members
[(block) (match_arm) (if_expression) (while_expression) (for_expression) (type_item)] @scope.block
(if_expression alternative: (_) @scope.outer)
(mod_item body: (_) @scope.namespace)

; Definitions

(function_item name: (_) @name return_type: (_)? @type body: (_) @body) @define.function
(function_signature_item name: (_) @name return_type: (_)? @type) @define.function
(struct_item name: (_) @name) @define.class
(union_item name: (_) @name) @define.class
(enum_item name: (_) @name body: (_) @body) @define.enum
(trait_item name: (_) @name body: (_) @body) @define.interface
(type_item name: (_) @name type: (_) @value) @define.type
(associated_type name: (_) @name) @define.type
(const_item name: (_) @name type: (_) @type) @define.variable
(static_item name: (_) @name type: (_) @type) @define.variable
(enum_variant name: (_) @name) @define.variable
(field_declaration name: (_) @name type: (_) @type) @define.variable
(macro_definition name: (_) @name) @define.macro
(mod_item name: (_) @name body: (_) @body @value) @define.module
(visibility_modifier) @visibility
(type_parameter name: (_) @name) @define.parameter
(const_parameter name: (_) @name) @define.parameter
((attribute_item)+ @decorator . (function_item name: (_) @name))
((attribute_item)+ @decorator . [(struct_item name: (_) @name) (enum_item name: (_) @name) (static_item name: (_) @name)])

(impl_item type: (_) @owner) @extension
(impl_item trait: (_) @base) @owner
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base)) @owner

((parameter pattern: (_) @name type: (_) @type) @define.parameter (#set! fresh))
((closure_parameters (_) @name @define.parameter) (#set! fresh))
((let_declaration pattern: (_) @name type: (_)? @type value: (_)? @value) @define.variable (#set! fresh))
((let_condition pattern: (_) @name) @define.variable (#set! fresh))
((for_expression pattern: (_) @name @define.variable value: (_) @value) (#set! fresh))
((match_pattern . (_) @name @define.variable) (#set! fresh))

(tuple_pattern (_) @element) @pattern
(slice_pattern (_) @element) @pattern
(or_pattern (_) @element) @pattern
(ref_pattern (_) @element) @pattern
(mut_pattern (_) @element) @pattern
(reference_pattern (_) @element) @pattern
(captured_pattern (_) @element) @pattern
(tuple_struct_pattern "(" (_) @element) @pattern
(struct_pattern (field_pattern [name: (shorthand_field_identifier) @element pattern: (_) @element])) @pattern

; Modules and `use` trees

((attribute_item (attribute (identifier) @_path value: (_ (string_content) @specifier))) . (mod_item name: (_) @name !body) @define.import
  (#eq? @_path "path"))
(mod_item name: (_) @name @specifier !body) @define.import
(extern_crate_declaration name: (_) @value alias: (_) @name) @define.import
(use_declaration) @region.import @import
(scoped_use_list path: (_) @receiver list: (_) @prefixed)
(use_declaration argument: [(identifier) @name @value (scoped_identifier name: (_) @name @value)]) @define.import
(use_list [(identifier) @name @value (scoped_identifier name: (_) @name @value)] @define.import)
(scoped_use_list path: [(identifier) @name @value (scoped_identifier name: (_) @name @value)] list: (use_list (self))) @define.import
(use_as_clause path: (_) @value alias: (_) @name) @define.import
(use_wildcard (_) @value) @star
