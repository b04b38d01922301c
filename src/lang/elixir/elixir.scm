; Names and text

(identifier) @token
(comment) @comment
(quoted_content) @string

; The grammar leaves `A.B` in one piece. An atom, `name: arity` and a template can all name a function.
[(alias) (atom)] @code
(pair key: (keyword) @code value: (integer))
((sigil (sigil_name) @_sigil (quoted_content) @code) (#any-of? @_sigil "H" "L" "E"))

; Expressions

(dot right: (identifier) @property)
(call target: [(identifier) @role.call (dot right: (identifier) @role.call)])
(binary_operator operator: "|>" right: (identifier) @role.call)
; Neither `&name/1` nor `@name` can mean a variable.
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @property operator: "/" right: (integer)))
(unary_operator operator: "@" operand: [(identifier) @property (call target: (identifier) @property)])
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute (arguments) @non_executing))
  (#any-of? @_attribute "spec" "type" "typep" "opaque" "callback"))

; Modules, functions and attributes

((call target: (identifier) @_keyword (arguments . (alias) @name) (do_block) @body) @define.module @scope.namespace
  (#any-of? @_keyword "defmodule" "defprotocol") (#set! qualified))
((call target: (identifier) @_keyword) @scope.namespace (#eq? @_keyword "defimpl"))
((call target: (identifier) @_keyword (arguments . (_) @specifier)) (#any-of? @_keyword "import" "use"))

((call target: (identifier) @_keyword
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (do_block)? @body) @define.function @scope.function
  (#match? @_keyword "^def(p|macrop?|guardp?|delegate|np?)?$"))
((call target: (identifier) @_keyword
  (arguments . [
    (call (arguments (_) @name @define.parameter))
    (binary_operator left: (call (arguments (_) @name @define.parameter)) operator: "when")]))
  (#match? @_keyword "^def(p|macrop?|guardp?|delegate|np?)?$"))

((unary_operator operator: "@" operand: (call target: (identifier) @name)) @define.variable
  (#not-match? @name "^(doc|moduledoc|typedoc|spec|typep?|opaque|callback|impl|behaviour|derive|tag)$") (#set! unbound))

; Variables

[(stab_clause) (else_block) (rescue_block) (catch_block) (after_block)] @scope.block
((call target: (identifier) @_keyword (do_block) @scope.block) (#not-match? @_keyword "^def"))
((call target: (identifier) @_keyword) @scope.block (#any-of? @_keyword "for" "with"))
((call target: (identifier) @_keyword (do_block (else_block) @scope.outer)) (#eq? @_keyword "with"))
(pair value: (block) @scope.block)

(anonymous_function (stab_clause left: (_) @name @define.parameter))
((call target: (identifier) @_keyword (do_block (stab_clause left: (_) @name @define.parameter))) (#not-eq? @_keyword "cond"))
(else_block (stab_clause left: (_) @name @define.parameter))
((binary_operator left: (_) @name operator: ["=" "<-"] right: (_) @value) @define.variable (#set! fresh) (#set! inner))

(stab_clause left: [(arguments (_) @element) @pattern (binary_operator left: (arguments (_) @element) @pattern)])
[(tuple (_) @element) (list (_) @element) (map (map_content) @element) (keywords (pair value: (_) @element))] @pattern
(binary_operator left: (_) @element operator: ["=" "|" "<>" "\\\\" "when"]) @pattern
(binary_operator operator: ["=" "|" "<>"] right: (_) @element) @pattern
