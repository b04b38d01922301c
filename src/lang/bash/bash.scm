; Names and text

(variable_name) @token
(command_name (word) @token @role.call)
(function_definition name: (word) @token)
(comment) @comment
[(string_content) (raw_string) (ansi_c_string) (heredoc_content)] @string

; A bare word may be text, a function that a command runs, or a variable that it sets.
((command argument: (word) @property) (#match? @property "^[A-Za-z_][A-Za-z0-9_:.-]*$"))
([(subscript index: (word) @property) (array (word) @property) (variable_assignment value: (word) @property)
  (binary_expression (word) @property) (unary_expression (word) @property) (postfix_expression (word) @property)
  (for_statement value: (word) @property) (declaration_command (word) @property) (unset_command (word) @property)]
  (#match? @property "^[A-Za-z_][A-Za-z0-9_:.-]*$"))
((command name: (_) @_command argument: [(raw_string) @code (string (string_content) @code)])
  (#any-of? @_command "trap" "eval" "let" "bash" "sh" "alias"))

(variable_assignment name: [(variable_name) @role.write (subscript name: (_) @role.write)])
(for_statement variable: (_) @role.write)

; Scopes and definitions. A function is `static` to keep it apart from a variable of its name.

(function_definition) @scope.function
((function_definition name: (_) @name body: (_) @body) @define.function (#set! static))

; Any other assignment in a function sets a variable from further out.
(program (variable_assignment name: (variable_name) @name) @define.variable)
(program (_ (variable_assignment name: (variable_name) @name) @define.variable) @_statement
  (#match? @_statement "^(if|export|readonly|declare|typeset)\\s"))
((declaration_command ["local" "declare" "typeset"] [(variable_name) @name @define.variable (variable_assignment name: (variable_name) @name) @define.variable]) @_command
  (#not-match? @_command "^\\w+(\\s+-\\w+)*\\s+-\\w*[gpfF]") (#set! ordered))
