; What JavaScript and TypeScript have in common.

; Names and text

[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @token
[(property_identifier) (private_property_identifier)] @property
(shorthand_property_identifier) @shorthand
(binary_expression operator: "instanceof" right: (_) @non_executing)
(this) @this
(super) @super
[(comment) (regex) (hash_bang_line) (statement_identifier)] @comment
(string_fragment) @string

; Expressions

(member_expression object: (_) @receiver property: (_) @member) @access
(subscript_expression object: (_) @receiver index: (string . (string_fragment) @member .)) @access
(subscript_expression object: (_) @value index: (_) @key) @subscript
(call_expression function: (_) @callee arguments: (arguments)? @operands) @call
(new_expression constructor: (_) @callee arguments: (arguments)? @operands) @call
(decorator (_) @inner) @wrapper
(decorator [(identifier) (member_expression)] @role.call)
((call_expression function: (_) @_function arguments: (arguments . (_ . (string_fragment) @specifier .))) @module
  (#any-of? @_function "require" "import"))

(parenthesized_expression (_) @inner) @wrapper
(await_expression (_) @inner) @wrapper
[(string) (template_string) (number) (true) (false) (regex) (unary_expression)] @literal
[(null) (undefined)] @null
(array) @container.sequence
(object) @container.record
(pair key: (_) @key value: (_) @value) @entry
(ternary_expression consequence: (_) @element alternative: (_) @element) @choice
(binary_expression) @literal
(binary_expression left: (_) @element operator: "+" right: (_) @element) @template
(template_string . (template_substitution)) @template @operands
(template_string . (_) . (template_substitution)) @template @operands
(template_substitution (_) @inner) @wrapper
(binary_expression left: (_) @element operator: ["||" "&&" "??"] right: (_) @element) @choice
(assignment_expression left: (_) @target right: (_) @value @element) @assign @choice
(augmented_assignment_expression left: (_) @target @element operator: ["||=" "&&=" "??="] right: (_) @value @element) @assign @choice
(assignment_pattern left: (identifier) @target right: (_) @value) @assign
(object_assignment_pattern left: (_) @target right: (_) @value) @assign
(for_in_statement !kind left: (_) @target "of" right: (_) @iterated) @assign
(throw_statement (_) @escape)
(sequence_expression (_) @escape)
(call_expression arguments: (template_string (template_substitution (_) @escape)))
(spread_element (_) @value) @spread
(return_statement (expression) @return)
(arrow_function body: (expression) @return)
(yield_expression (_) @yield)
(yield_expression "*" (_) @yield.each)

(assignment_expression left: (_) @role.write)
(augmented_assignment_expression left: (_) @role.write)
(update_expression argument: (_) @role.write)

; Scopes

[
  (function_declaration) (function_expression) (generator_function_declaration) (generator_function)
  (arrow_function) (method_definition) (class_static_block)
] @scope.function
[(class_declaration) (class)] @scope.members
[(function_declaration) (function_expression) (generator_function_declaration) (generator_function) (method_definition)] @flag.own_this
(arrow_function) @flag.outer_this
(object) @scope.object

(object [(spread_element) (shorthand_property_identifier)]) @flag.open
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @scope.block

; Definitions

(function_declaration name: (_) @name body: (_) @body) @define.function
(generator_function_declaration name: (_) @name body: (_) @body) @define.function
(class_declaration name: (_) @name body: (_) @body) @define.class
((function_expression name: (_) @name body: (_) @body) @define.function (#set! inner))
((generator_function name: (_) @name body: (_) @body) @define.function (#set! inner))
((class name: (_) @name body: (_) @body) @define.class (#set! inner))
(method_definition name: (_) @name body: (_) @body) @define.function
(method_definition "static" name: (_) @flag.static)
(method_definition "get" name: (_) @flag.getter)
(method_definition "set" name: (_) @flag.setter)
(class_body (_ . (private_property_identifier) @flag.private))
(class_declaration decorator: (_) @decorator name: (_) @name)
(export_statement decorator: (_) @decorator declaration: (_ name: (_) @name))

(variable_declarator name: (identifier) @name value: (class body: (_) @body) @value) @define.class
(variable_declarator name: (identifier) @name value: (arrow_function body: (_) @body) @value) @define.function
(lexical_declaration (variable_declarator name: (_) @name value: (_)? @value) @define.variable)
((variable_declaration (variable_declarator name: (_) @name value: (_)? @value) @define.variable) (#set! hoist))
(variable_declarator name: (_) @flag.unset !value)
((for_in_statement kind: "var" left: (_) @name @define.variable "of" right: (_) @iterated) (#set! hoist))
((for_in_statement kind: "var" left: (_) @name @define.variable "in") (#set! hoist))
(for_in_statement kind: ["let" "const"] left: (_) @name @define.variable "of" right: (_) @iterated)
(for_in_statement kind: ["let" "const"] left: (_) @name @define.variable "in")
(catch_clause parameter: (_) @name @define.variable)
; A reactive statement of Svelte declares what it assigns to.
(program (labeled_statement label: (_) @_label body: (expression_statement [
  (assignment_expression left: [(identifier) (array_pattern)] @name @tentative right: (_) @value)
  (parenthesized_expression (assignment_expression left: (object_pattern) @name @tentative right: (_) @value))
])) @define.variable (#eq? @_label "$"))
(arrow_function parameter: (_) @name @define.parameter)
(pair key: (property_identifier) @name value: (_) @value) @define.variable

(array_pattern (_) @element) @pattern.sequence
(rest_pattern (_) @element) @pattern.rest
(assignment_pattern left: (_) @element) @pattern
(object_pattern (shorthand_property_identifier_pattern) @key @element) @pattern
(object_pattern (object_assignment_pattern left: (_) @key @element)) @pattern
(object_pattern (pair_pattern key: (_) @key value: [(assignment_pattern left: (_) @element) (identifier) @element (object_pattern) @element (array_pattern) @element (member_expression) @element (subscript_expression) @element])) @pattern
(object_pattern (rest_pattern) @element) @pattern

; Imports. In a specifier, JavaScript's grammar takes `default` for a keyword, which `(_)` would not match.

((import_statement (import_clause (identifier) @imported @name @value) source: (_ (string_fragment) @specifier)) @define.import
  (#set! default))
(import_statement (import_clause (namespace_import (identifier) @name)) source: (_ (string_fragment) @specifier)) @define.import
(import_statement
  (import_clause (named_imports (import_specifier name: _ @imported @value)))
  source: (_ (string_fragment) @specifier))
(import_specifier name: (_) @name @value !alias) @define.import
(import_specifier name: _ @value alias: (_) @name) @define.import
(import_statement source: (_ (string_fragment) @specifier))
((call_expression function: (member_expression) @_function arguments: (arguments . (string . (string_fragment) @specifier .) .))
  (#any-of? @_function "require.resolve" "import.meta.resolve"))
; A test runner resolves the module that it is told to mock as it does an import.
((call_expression
  function: (member_expression object: (identifier) @_runner property: (_) @_function)
  arguments: (arguments . (string . (string_fragment) @specifier .)))
  (#any-of? @_runner "vi" "jest")
  (#any-of? @_function
    "mock" "doMock" "unmock" "doUnmock" "dontMock" "setMock" "unstable_mockModule" "createMockFromModule"
    "importActual" "importMock" "requireActual" "requireMock"))
[(import_statement) (export_statement source: (_))] @import

; Exports

(export_statement
  (export_clause (export_specifier name: _ @imported))
  source: (_ (string_fragment) @specifier))
(export_specifier name: _ @name !alias) @export
(export_specifier name: _ @value alias: _ @name) @export
(export_statement "*" source: (_ (string_fragment) @specifier)) @star
(export_statement (namespace_export (_) @name) source: (_ (string_fragment) @specifier)) @export
(export_statement "export" . declaration: [(_ name: (_) @name) (_ (variable_declarator name: (_) @name))]) @export
((export_statement "default" declaration: (_ name: (_) @name)) @export (#set! default))
((export_statement value: (_) @value) @export (#set! default))
((export_statement value: (call_expression arguments: (arguments . (function_expression name: (_)) @value))) @export
  (#set! default))
((export_statement "default" @name value: (class !name body: (_) @body) @value) @define.class
  (#set! nameless) (#set! unbound))
((export_statement "default" @name value: [(function_expression !name body: (_) @body) (arrow_function body: (_) @body) (object)] @value) @define.variable
  (#set! nameless) (#set! unbound))

; CommonJS

((assignment_expression left: (member_expression) @_exports right: (_) @value) @export
  (#eq? @_exports "module.exports"))
((assignment_expression left: (member_expression) @_exports right: [
    (object (shorthand_property_identifier) @name @export)
    (object (pair key: (property_identifier) @name value: (_) @value) @export)
  ])
  (#eq? @_exports "module.exports"))
((assignment_expression
  left: (member_expression) @_exports
  right: (object (spread_element
    (call_expression function: (_) @_function arguments: (arguments . (string . (string_fragment) @specifier .) .))))) @star
  (#eq? @_exports "module.exports") (#eq? @_function "require"))
((assignment_expression
  left: (member_expression property: (_) @name) @_exports
  right: [(function_expression !name body: (_) @body) (arrow_function body: (_) @body) (class !name body: (_) @body)] @value) @define.variable
  (#eq? @_exports "module.exports") (#set! nameless) (#set! unbound))
((assignment_expression left: (member_expression object: (_) @_exports property: (_) @name) right: (_) @value) @export @define.variable
  (#any-of? @_exports "exports" "module.exports") (#set! unbound))

; A function that is assigned to an object is that object's method.

((assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body)] @value) @define.variable
  (#not-eq? @owner "module"))

; Computed names

[(binary_expression left: (string)) (binary_expression right: (string)) (template_string (template_substitution))] @lookup.built
((subscript_expression object: (_) @receiver index: (_) @lookup.member) (#not-match? @lookup.member "^Symbol\\."))
(assignment_expression left: (subscript_expression object: (_) @receiver index: (_) @lookup.store))
((call_expression function: (member_expression) @_function arguments: (arguments . (_) @receiver . (_) @lookup.member))
  (#any-of? @_function "Reflect.get" "Reflect.has"))
((call_expression function: (member_expression) @_function arguments: (arguments . (_) @receiver @lookup.all))
  (#any-of? @_function "Object.values" "Object.entries" "Object.keys" "Object.getOwnPropertyNames" "Reflect.ownKeys"))
(for_in_statement "in" right: (_) @receiver @lookup.all)
(object (spread_element (identifier) @receiver @lookup.copy))
((call_expression function: [(identifier) (import)] @_function arguments: (arguments (_) @lookup.module))
  (#any-of? @_function "require" "import"))
((call_expression
  function: (member_expression) @_function
  arguments: (arguments . [(string) @lookup.glob (template_string) @lookup.glob (array (string) @lookup.glob)]))
  (#any-of? @_function "import.meta.glob" "import.meta.globEager"))
((call_expression function: (member_expression) @_function arguments: (arguments . (string) @lookup.folder (regex pattern: (_) @key)?))
  (#eq? @_function "require.context"))

; Paths from the file's own place

((identifier) @lookup.place (#any-of? @lookup.place "__dirname" "__filename"))
((member_expression object: (meta_property) property: (_) @_part) @lookup.place (#any-of? @_part "url" "dirname" "filename"))
((new_expression constructor: (identifier) @_class arguments: (arguments . (string) @lookup.beside . (member_expression) @key .))
  (#eq? @_class "URL") (#eq? @key "import.meta.url"))
((call_expression function: (_) @_function arguments: (arguments . (_) @key . (string) @lookup.beside .))
  (#any-of? @key "__dirname" "import.meta.dirname") (#any-of? @_function "join" "resolve" "path.join" "path.resolve"))

; A bundler's aliases

((pair key: (_) @_alias value: (object (pair key: (_) @key value: (_) @lookup.alias))) (#eq? @_alias "alias"))
((object (pair key: (_) @_find value: (string) @key) . (pair key: (_) @_replacement value: (_) @lookup.alias))
  (#eq? @_find "find") (#eq? @_replacement "replacement"))
((assignment_expression left: (member_expression) @_alias right: (object (pair key: (_) @key value: (_) @lookup.alias)))
  (#match? @_alias "resolve\\.alias$"))
((assignment_expression
  left: [(member_expression object: (_) @_alias property: (_) @key) (subscript_expression object: (_) @_alias index: (_) @key)]
  right: (_) @lookup.alias)
  (#match? @_alias "resolve\\.alias$"))
