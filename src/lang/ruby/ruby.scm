; Names and text. A symbol is a string, unless a pattern below makes it a token, which then loses its colon.

[(identifier) (constant) (instance_variable) (class_variable) (global_variable)] @token
(self) @this
(super) @super
[(comment) (uninterpreted)] @comment
[(string_content) (heredoc_content) (simple_symbol)] @string
(pair key: (hash_key_symbol) @string value: (_))
(pair key: (hash_key_symbol) @token !value)

; Expressions. `X.new` calls the class.

(call receiver: (_) @receiver method: [(identifier) (constant)] @member @access)
(scope_resolution scope: (_) @receiver @non_executing name: (_) @member) @access
(scope_resolution !scope name: (_) @inner) @wrapper
((call method: [(identifier) (constant)] @callee) @call (#not-eq? @callee "new"))
((call !receiver method: (identifier) @callee) @call (#eq? @callee "new"))
((call receiver: (_) @_own method: (identifier) @callee) @call (#eq? @callee "new") (#any-of? @_own "self" "self.class"))
((call receiver: [(constant) (scope_resolution)] @callee method: (identifier) @_new) @call (#eq? @_new "new"))
((call method: (identifier) @callee arguments: (argument_list (pair key: (hash_key_symbol) @keyword value: (_))))
  (#not-eq? @callee "new"))
((call receiver: (_)? @callee method: (identifier) @_new arguments: (argument_list (pair key: (hash_key_symbol) @keyword value: (_))))
  (#eq? @_new "new"))
(call method: (super) arguments: (argument_list (pair key: (hash_key_symbol) @keyword value: (_))))
((call !receiver method: (identifier) @_raise arguments: (argument_list . [(constant) (scope_resolution)] @role.call))
  (#any-of? @_raise "raise" "fail"))
(block_argument (simple_symbol) @property @role.call)
((call method: (identifier) @_send arguments: (argument_list . (simple_symbol) @property @role.call))
  (#any-of? @_send "send" "public_send" "__send__" "try" "method"))

(parenthesized_statements . (_) @inner .) @wrapper
[(string) (array) (string_array) (symbol_array) (hash) (integer) (float) (range) (regex) (simple_symbol)] @literal
(binary) @choice
(conditional consequence: (_) @element alternative: (_) @element) @choice
(exceptions) @non_executing

; Scopes

[(method) (singleton_method)] @scope.function
[(class) (module)] @scope.members
[(lambda) (block) (do_block)] @scope.block

; Definitions. A module is a class that is open to the members of whatever includes it.

((class name: [(constant) @name (scope_resolution name: (_) @name)] body: (_)? @body) @define.class (#set! hoist))
((module name: [(constant) @name (scope_resolution name: (_) @name)] body: (_)? @body) @define.class (#set! hoist) (#set! open))
(class superclass: (superclass (_) @base)) @owner
((_ body: (body_statement (call !receiver method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base)))) @owner
  (#any-of? @_mixin "include" "extend" "prepend"))

; A writer goes by the name of its reader, as it does where it is called.
((method name: [(identifier) @name (constant) @name (setter name: (_) @name)] body: (_)? @body) @define.function
  (#set! hoist) (#set! virtual))
((singleton_method name: [(identifier) @name (constant) @name (setter name: (_) @name)] body: (_)? @body) @define.function
  (#set! hoist) (#set! virtual) (#set! static))
((call !receiver method: (identifier) @_attribute arguments: (argument_list (simple_symbol) @token @name)) @define.function
  (#any-of? @_attribute "attr" "attr_reader" "attr_writer" "attr_accessor") (#set! hoist) (#set! virtual))
((call !receiver method: (identifier) @_define arguments: (argument_list . (simple_symbol) @token @name @define.function))
  (#any-of? @_define "define_method" "alias_method") (#set! hoist) (#set! virtual))
((call !receiver method: (identifier) @_alias arguments: (argument_list (_) . (simple_symbol) @token @role.call))
  (#eq? @_alias "alias_method"))
((alias name: [(identifier) (simple_symbol)] @token @name alias: [(identifier) (simple_symbol)] @token @role.call) @define.function
  (#set! hoist) (#set! virtual))
(singleton_class body: (body_statement [
  (method) @flag.static
  (alias) @flag.static
  (call arguments: (argument_list [(method) (simple_symbol)] @flag.static))
]))

(method_parameters (identifier) @name @define.parameter)
(lambda_parameters (identifier) @name @define.parameter)
(block_parameters (identifier) @name @define.parameter)
(destructured_parameter (identifier) @name @define.parameter)
(optional_parameter name: (_) @name) @define.parameter
(keyword_parameter name: (_) @name) @define.parameter
(splat_parameter name: (_) @name) @define.parameter
(hash_splat_parameter name: (_) @name) @define.parameter
(block_parameter name: (_) @name) @define.parameter

((assignment left: [(constant) @name (scope_resolution name: (_) @name)] right: (_) @value) @define.variable (#set! hoist))
((_ left: [(instance_variable) (class_variable)] @name ["=" "||="] right: (_) @value) @define.variable
  (#set! property) (#set! unbound) (#set! virtual))
((left_assignment_list [(instance_variable) (class_variable)] @name @define.variable)
  (#set! property) (#set! unbound) (#set! virtual))
(assignment left: (identifier) @name right: (_) @value) @define.variable
(operator_assignment left: (identifier) @name) @define.variable
(operator_assignment left: [(instance_variable) (class_variable) (global_variable)] @role.write)
(assignment left: (global_variable) @role.write)
(left_assignment_list (identifier) @name @define.variable)
(destructured_left_assignment (identifier) @name @define.variable)
(rest_assignment (identifier) @name @define.variable)
(exception_variable (identifier) @name @define.variable)
(for pattern: (identifier) @name @define.variable)

(in_clause pattern: (identifier) @name @define.variable)
(array_pattern (identifier) @name @define.variable)
(as_pattern name: (_) @name @define.variable)
(keyword_pattern value: (identifier) @name @define.variable)
(keyword_pattern key: (hash_key_symbol) @token @name @define.variable !value)

((call !receiver method: (identifier) @_require arguments: (argument_list . (string . (string_content) @specifier .)))
  (#any-of? @_require "require" "require_relative"))

; Frameworks take callbacks as symbols.
((call !receiver method: (identifier) @_hook arguments: (argument_list (simple_symbol) @property @role.call))
  (#match? @_hook "^(before_|after_|around_|validate$|helper_method$)"))

; Keys that may become the names of arguments

(argument_list (hash_splat_argument) @keywords)
(pair key: [(hash_key_symbol) @string_key (simple_symbol) @string_key (string (string_content) @string_key)])
(assignment left: (element_reference [(simple_symbol) @string_key (string (string_content) @string_key)]))

; Computed names

[(binary left: (string)) (binary right: (string)) (string (interpolation)) (delimited_symbol (interpolation))] @lookup.built
((call receiver: (_) @receiver method: (identifier) @_send arguments: (argument_list . (_) @lookup.member))
  (#any-of? @_send "send" "public_send" "__send__" "try" "method" "respond_to?"))
((call !receiver method: (identifier) @_send arguments: (argument_list . (_) @lookup.own))
  (#any-of? @_send "send" "public_send" "__send__" "try" "method" "respond_to?"))

; Visibility, where it is given with the definition

((call !receiver method: (identifier) @visibility) (#eq? @visibility "private"))
