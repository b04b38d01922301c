; Names and text

(identifier) @token
(comment) @comment
(string_content) @string
[(goto_statement) (label_statement) (attribute)] @inert

; Expressions

(dot_index_expression table: (_) @receiver field: (_) @member) @access
(method_index_expression table: (_) @receiver method: (_) @member) @access
(function_call name: (_) @callee) @call
(assignment_statement (variable_list name: (_) @role.write))
((field name: (identifier) @property @role.write) @_field (#not-match? @_field "^\\["))

; Scopes

[(function_declaration) (function_definition)] @scope.function
[(do_statement) (while_statement) (repeat_statement) (for_statement)] @scope.block
(_ consequence: (block) @scope.block)
(else_statement) @scope.block
; In `function data.query(data)`, the first `data` is not the parameter.
(function_declaration name: (_ table: (_) @scope.outer))

; Locals

((function_declaration "local" name: (identifier) @name body: (_)? @body) @define.function (#set! internal) (#set! ordered))
; `local f = module.f` goes on meaning the field, and `local f = f` the global, alone or in a list.
((variable_declaration (assignment_statement
  (variable_list name: (identifier) @name)
  (expression_list value: (dot_index_expression field: (_) @_field) @value))) @define.variable
  (#eq? @name @_field) (#set! alias) (#set! ordered) (#set! inner) (#set! internal))
((variable_declaration (assignment_statement
  (variable_list name: (identifier) @name)
  (expression_list value: (identifier) @value))) @define.variable
  (#eq? @name @value) (#set! alias) (#set! ordered) (#set! inner) (#set! internal))
((variable_declaration (assignment_statement
  (variable_list . name: (identifier) @name .)
  (expression_list . value: (function_definition) @value .))) @define.variable
  (#set! ordered) (#set! inner) (#set! internal))
((variable_declaration [(variable_list name: (identifier) @name) (assignment_statement (variable_list name: (identifier) @name))]) @define.variable
  (#set! ordered) (#set! inner) (#set! internal))
((for_numeric_clause name: (_) @name) @define.variable (#set! ordered))
((for_generic_clause (variable_list name: (_) @name)) @define.variable (#set! ordered))
(parameters name: (_) @name @define.parameter)

; Globals. Inside a block, the same statement may set a local from further out, so it binds nothing there.

(chunk (function_declaration name: (identifier) @name body: (_)? @body) @define.function)
((function_declaration name: (identifier) @name body: (_)? @body) @define.function (#set! unbound))
(chunk (assignment_statement
  (variable_list . name: (identifier) @name .)
  (expression_list . value: (function_definition) @value .)) @define.variable)
(chunk (assignment_statement (variable_list name: (identifier) @name)) @define.variable)

; Fields

(function_declaration
  name: [(dot_index_expression table: (identifier) @owner field: (_) @name) (method_index_expression table: (identifier) @owner method: (_) @name)]
  body: (_)? @body) @define.function
((function_declaration name: [(dot_index_expression field: (_) @name) (method_index_expression method: (_) @name)] body: (_)? @body) @define.function
  (#set! unbound))
(chunk (assignment_statement
  (variable_list . name: (dot_index_expression table: (identifier) @owner field: (_) @name) .)
  (expression_list . value: (_) @value .)) @define.variable)
((field name: (identifier) @name value: (function_definition) @value) @define.function
  (#not-match? @define.function "^\\[") (#set! unbound))
