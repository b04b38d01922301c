; What TypeScript adds. It comes first, so that its definitions, which carry types, win.

; Types

(type_identifier) @token @role.type
(nested_type_identifier module: (_) @receiver name: (_) @member) @access
(nested_identifier object: (_) @receiver property: (_) @member) @access
[(type_annotation) (type_arguments) (type_query) (type_parameters) (implements_clause)] @region.type
(type_alias_declaration value: (_) @region.type)

; A key of a type is a member of it. The query finds the last key of a union, and `Syntax::amend` the others.
(lookup_type . (_) @receiver . [
  (literal_type (string . (string_fragment) @member .))
  (union_type (literal_type (string . (string_fragment) @member .)) .)
])
((generic_type name: (_) @_generic type_arguments: (type_arguments . (_) @receiver . [
  (literal_type (string . (string_fragment) @member .))
  (union_type (literal_type (string . (string_fragment) @member .)) .)
]))
  (#any-of? @_generic "Pick" "Omit"))

(type_annotation (_) @inner) @wrapper
(generic_type name: (_) @inner) @wrapper
(union_type . (_) @inner . (literal_type [(undefined) (null)]) .) @wrapper
(non_null_expression (_) @inner) @wrapper
(satisfies_expression . (_) @inner) @wrapper
(as_expression . (_) @inner) @wrapper
(instantiation_expression . (_) @inner) @wrapper

; Scopes

[
  (function_signature) (method_signature) (abstract_method_signature) (call_signature) (construct_signature)
  (function_type) (constructor_type)
] @scope.function
[(abstract_class_declaration) (interface_declaration)] @scope.members
(object_type) @scope.shape
[(type_alias_declaration) (index_signature) (conditional_type)] @scope.block
(enum_declaration) @scope.class
(internal_module body: (_) @scope.namespace)
(module body: (_) @scope.namespace)
((module name: (string . (string_fragment) @specifier .)) (#not-match? @specifier "[*]"))
(ambient_declaration (statement_block) @scope.namespace)
[(required_parameter (decorator) @scope.outer) (optional_parameter (decorator) @scope.outer)]

; Definitions

(function_declaration name: (_) @name return_type: (_) @type body: (_) @body) @define.function
(method_definition name: (_) @name return_type: (_) @type body: (_) @body) @define.function
(function_signature name: (_) @name return_type: (_)? @type) @define.function
(method_signature name: (_) @name return_type: (_)? @type) @define.function
(abstract_method_signature name: (_) @name return_type: (_)? @type) @define.function
(abstract_class_declaration name: (_) @name body: (_) @body) @define.class
(interface_declaration name: (_) @name body: (_) @body) @define.interface
(type_alias_declaration name: (_) @name value: (_) @value) @define.type
(enum_declaration name: (_) @name body: (_) @body) @define.enum
(enum_body name: (_) @name @define.variable)
(enum_assignment name: (_) @name) @define.variable
(internal_module name: [(identifier) @name (nested_identifier property: (_) @name)] body: (_) @body @value) @define.module
((type_parameter name: (_) @name) @define.parameter (#set! static))
(mapped_type_clause name: (_) @name) @define.parameter
(index_signature name: (_) @name @define.parameter)
(infer_type . (type_identifier) @name) @define.parameter

(lexical_declaration (variable_declarator name: (_) @name type: (_) @type value: (_)? @value) @define.variable)
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @define.variable
(property_signature name: (_) @name type: (_)? @type) @define.variable
(required_parameter pattern: (_) @name type: (_)? @type) @define.parameter
(optional_parameter pattern: (_) @name type: (_)? @type) @define.parameter
(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @flag.property)
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @flag.property)

(accessibility_modifier) @visibility
(public_field_definition name: (_) @flag.unset !value)
(required_parameter pattern: (identifier) @target value: (_) @value) @assign
(public_field_definition "static" name: (_) @flag.static)
(method_signature "static" name: (_) @flag.static)
(property_signature name: (_) @flag.optional "?")
(method_signature name: (_) @flag.optional "?")
(public_field_definition name: (_) @flag.optional "?")
((public_field_definition (accessibility_modifier) @_access name: (_) @flag.private) (#not-eq? @_access "public"))
((method_definition (accessibility_modifier) @_access name: (_) @flag.private) (#not-eq? @_access "public"))
((required_parameter (accessibility_modifier) @_access pattern: (_) @flag.private) (#not-eq? @_access "public"))

(abstract_class_declaration decorator: (_) @decorator name: (_) @name)
(public_field_definition decorator: (_) @decorator name: (_) @name)
(class_body (decorator) @decorator . (method_definition name: (_) @name))

(_ (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)])) @owner
; A base made by a call, as in `extends Mixin(Base)`, takes after its arguments.
(_ (class_heritage (extends_clause value: (call_expression arguments: (arguments (_) @base))))) @owner
(interface_declaration (extends_type_clause type: (_) @base)) @owner

; Imports and exports

(import_require_clause (identifier) @name source: (_ (string_fragment) @specifier)) @define.import
(import_alias . (identifier) @name (_) @value) @define.import
(export_statement "=" (_) @value) @export
(export_statement (ambient_declaration [(_ name: (_) @name) (_ (variable_declarator name: (_) @name))])) @export
