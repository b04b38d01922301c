; Scala.

; Names

[(identifier) (operator_identifier)] @token
(type_identifier) @token @role.type
((identifier) @this (#eq? @this "this"))
((identifier) @super (#eq? @super "super"))
[(comment) (block_comment)] @comment
(string) @string

(field_expression value: (_) @receiver field: (_) @member) @access
(infix_expression left: (_) @receiver operator: (_) @member @access @role.call)
(postfix_expression . (_) @receiver . [(identifier) (operator_identifier)] @member) @access
(stable_identifier . (_) @receiver . (_) @member) @access
(stable_type_identifier . (_) @receiver . (type_identifier) @member) @access
(projected_type type: (_) @receiver selector: (_) @member) @access
(arguments (assignment_expression left: (identifier) @keyword))
(call_expression function: (_) @callee arguments: (arguments (assignment_expression left: (identifier) @keyword)))

(generic_type type: (_) @inner) @wrapper
(generic_function function: (_) @inner) @wrapper
(parenthesized_expression (_) @inner) @wrapper

; Roles

(call_expression function: (_) @callee) @call
(instance_expression . [(type_identifier) (stable_type_identifier) (generic_type)] @callee) @call
(extends_clause type: (_) @role.call . arguments: (_))
(assignment_expression left: (_) @role.write)

; Scopes. A class and its companion are one symbol.

[(class_definition) (object_definition) (trait_definition) (enum_definition) (package_object) (full_enum_case)] @scope.members
(instance_expression (template_body) @scope.members)
(given_definition body: (with_template_body) @scope.members)
(package_clause body: (_) @scope.namespace)
[(function_definition) (function_declaration)] @scope.function
[(block) (indented_block) (lambda_expression) (case_clause) (for_expression) (type_definition)] @scope.block

; Definitions

(class_definition name: (_) @name body: (_)? @body) @define.class
(object_definition name: (_) @name body: (_)? @body) @define.class
(package_object name: (_) @name body: (_)? @body) @define.class
(full_enum_case name: (_) @name) @define.class
(trait_definition name: (_) @name body: (_)? @body) @define.interface
(enum_definition name: (_) @name body: (_)? @body) @define.enum
(simple_enum_case name: (_) @name) @define.variable
(type_definition name: (_) @name type: (_)? @value) @define.type
((type_parameters name: (identifier) @name @define.type) (#set! inner))

(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @define.function
(function_declaration name: (_) @name return_type: (_)? @type) @define.function

(class_parameter name: (_) @name type: (_)? @type) @define.variable
(val_definition pattern: (_) @name type: (_)? @type value: (_) @value) @define.variable
(var_definition pattern: (_) @name type: (_)? @type value: (_) @value) @define.variable
(val_declaration name: (_) @name type: (_) @type) @define.variable
(var_declaration name: (_) @name type: (_) @type) @define.variable
(given_definition name: (_) @name return_type: (_)? @type) @define.variable
(function_definition (parameters (parameter name: (_) @name type: (_)? @type) @define.parameter))
(function_declaration (parameters (parameter name: (_) @name type: (_)? @type) @define.parameter))
(binding name: (_) @name type: (_)? @type) @define.parameter
(lambda_expression parameters: (identifier) @name @define.parameter)

((typed_pattern pattern: (identifier) @name type: (_) @type) @define.variable (#set! fresh))
((case_clause pattern: (_) @name @define.variable) (#set! fresh))
((enumerator . (_) @name) @define.variable (#set! fresh))
(case_class_pattern pattern: (_) @element) @pattern
(tuple_pattern (_) @element) @pattern
(identifiers (_) @element) @pattern
(infix_pattern left: (_) @element) @pattern
(infix_pattern right: (_) @element) @pattern

(_ extend: (extends_clause type: [(type_identifier) (stable_type_identifier) (generic_type)] @base)) @owner
(instance_expression [(type_identifier) @base (stable_type_identifier) @base (generic_type) @base (compound_type (_) @base)] (template_body) @owner)
(given_definition return_type: (_) @base body: (with_template_body) @owner)
(modifiers (access_modifier) @visibility)
(class_definition (modifiers "abstract") name: (_) @flag.abstract)
(_ (annotation) @decorator name: (_) @name)
(function_definition (modifiers "implicit" @decorator) name: (_) @name)
(val_definition (modifiers "implicit" @decorator) pattern: (_) @name)
(class_definition (modifiers "implicit" @decorator) name: (_) @name)
(given_definition "given" @decorator name: (_) @name)

; Packages and imports. A package clause is a star whose path is one inert token.

(package_clause name: (_) @token @inert @value !body) @star
(package_clause name: (_) @token @inert @value body: (_) @star)
(import_declaration) @region.import
(import_declaration (identifier) @receiver . "." . (identifier) @member @access)
(import_declaration (identifier) @receiver . [
  (as_renamed_identifier name: (_) @member @access)
  (namespace_selectors [(identifier) @member @access (_ name: (_) @member @access)])
])
(import_declaration (identifier) @name @value @define.import .)
(import_declaration (identifier) @name @value @define.import . ",")
(import_declaration (namespace_selectors (identifier) @name @value @define.import))
(arrow_renamed_identifier name: (_) @value alias: (identifier) @name) @define.import
(as_renamed_identifier name: (_) @value alias: (identifier) @name) @define.import
(import_declaration (identifier) @value . [(namespace_wildcard) (namespace_selectors (namespace_wildcard))]) @star

; Fields that are read by position

(case_class_pattern type: (_) @receiver "(" (_) @lookup.matched)
