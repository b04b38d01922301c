; What C and C++ have in common.

; Names and text

(identifier) @token
(type_identifier) @token @role.type
(field_identifier) @property
[(comment) (statement_identifier) (system_lib_string)] @comment
(string_content) @string
(preproc_arg) @code
(preproc_include path: (string_literal (string_content) @specifier)) @import
(preproc_include path: (system_lib_string) @path) @import

; Expressions

(field_expression argument: (_) @receiver field: (field_identifier) @member) @access
(call_expression function: (_) @callee) @call
(parenthesized_expression (_) @inner) @wrapper
(pointer_expression argument: (_) @inner) @wrapper
(struct_specifier name: (_) @inner !body) @wrapper

(assignment_expression left: [(identifier) (field_expression)] @role.write)
(update_expression argument: [(identifier) (field_expression)] @role.write)
(field_designator (_) @role.write)

; Scopes

[(function_definition) (preproc_function_def)] @scope.function
(struct_specifier body: (_)) @scope.members
(union_specifier body: (_)) @scope.members
[(compound_statement) (for_statement) (parameter_list)] @scope.block

; Definitions. A declarator wraps its name in layers, and is a function if the innermost layer is a call.

((function_definition type: (_)? @type declarator: (_) @name body: (_) @body) @define.function (#set! qualified))
((declaration type: (_)? @type declarator: (_) @name) @define.variable (#set! qualified))
(field_declaration type: (_)? @type declarator: (_) @name) @define.variable
((parameter_declaration type: (_) @type declarator: (_) @name) @define.parameter (#set! hoist))
(type_definition type: (_) @value declarator: (_) @name) @define.type
(struct_specifier name: (_) @name body: (_) @body) @define.class
(union_specifier name: (_) @name body: (_) @body) @define.class
(enum_specifier name: (_) @name body: (_) @body) @define.enum
(enumerator name: (_) @name) @define.variable
(preproc_def name: (_) @name) @define.macro
(preproc_function_def name: (_) @name) @define.macro
(preproc_params (identifier) @name @define.parameter)

(init_declarator declarator: (_) @element) @pattern
(pointer_declarator declarator: (_) @element) @pattern
(array_declarator declarator: (_) @element) @pattern
(function_declarator declarator: (_) @element @flag.callable) @pattern
(parenthesized_declarator (_) @element) @pattern
(attributed_declarator . (_) @element) @pattern

((function_definition (storage_class_specifier) @_storage) @flag.internal (#eq? @_storage "static"))
((declaration (storage_class_specifier) @_storage) @flag.internal (#eq? @_storage "static"))
((declaration (storage_class_specifier) @_storage) @flag.extern (#eq? @_storage "extern"))
