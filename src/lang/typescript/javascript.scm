; What JavaScript has and TypeScript spells differently.

(export_specifier "default" @token)
(formal_parameters (_) @name @define.parameter)
(field_definition property: (_) @name value: (_)? @value) @define.variable
(field_definition property: (_) @flag.unset !value)
(field_definition "static" property: (_) @flag.static)
(field_definition decorator: (_) @decorator property: (_) @name)
(method_definition decorator: (_) @decorator @scope.outer name: (_) @name)

(_ (class_heritage (_) @base)) @owner
; A base made by a call, as in `extends Mixin(Base)`, takes after its arguments.
(_ (class_heritage (call_expression arguments: (arguments (_) @base)))) @owner

(assignment_expression left: (member_expression object: (this)) @name right: (_) @value) @define.variable
((assignment_expression
  left: (member_expression object: (member_expression object: (identifier) @owner property: (_) @_prototype) property: (_) @name)
  right: (_) @value) @define.variable
  (#eq? @_prototype "prototype") (#set! unbound))
