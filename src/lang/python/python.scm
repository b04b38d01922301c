; Names and text

(identifier) @token
(comment) @comment
(string_content) @string

; Expressions

(attribute object: (_) @receiver attribute: (identifier) @member) @access
(member_type (type) @receiver (identifier) @member) @access
(call function: (_) @callee arguments: (argument_list)? @operands) @call
(call function: (_) @callee arguments: (generator_expression) @element) @call
(subscript value: (_) @value . subscript: (_) @key) @subscript
(subscript value: (_) @value subscript: (slice)) @slice
(call function: (_) @callee arguments: (argument_list (keyword_argument name: (identifier) @keyword)))
(class_definition name: (_) @callee superclasses: (argument_list (keyword_argument name: (identifier) @keyword)))
((call function: (identifier) @inner @super @non_executing) @wrapper (#eq? @super "super"))

(parenthesized_expression (_) @inner) @wrapper
(await (_) @inner) @wrapper
(generic_type (identifier) @inner) @wrapper
(type (string (string_content) @inner) @wrapper)
(type (binary_operator left: (_) @inner right: (none)) @wrapper)
(assignment right: (_) @inner) @wrapper
(class_definition superclasses: (argument_list (subscript value: (_) @inner) @wrapper))

[(string) (concatenated_string) (integer) (float) (true) (false) (comparison_operator) (not_operator)] @literal
(none) @null
(string (string_start) @null . (string_content)? . (interpolation) (string_end) @null) @template @operands
(interpolation expression: (_) @inner) @wrapper
[(tuple) (expression_list)] @container.sequence
[(list) (set)] @container.bag
(dictionary) @container.mapping
[(list_comprehension body: (_) @element) (set_comprehension body: (_) @element) (generator_expression body: (_) @element)] @container.bag
(dictionary_comprehension body: (_) @element) @container.mapping
(binary_operator left: (_) @element right: (_) @element) @operation
(augmented_assignment left: (_) @element @target right: (_) @element) @operation @value @assign
(augmented_assignment left: (_) @target right: (_) @value) @augment
(named_expression value: (_) @element) @choice
(raise_statement (_) @escape)
(match_statement subject: (_) @escape)
(boolean_operator left: (_) @element right: (_) @element) @choice
(conditional_expression . (_) @element "else" (_) @element .) @choice
[(keyword_argument name: (_) @key value: (_) @value) (pair key: (_) @key value: (_) @value)] @entry
[(list_splat (_) @value) (dictionary_splat (_) @value)] @spread
(return_statement (_) @return)
(lambda body: (_) @return)
(yield (_) @yield)
(yield "from" (_) @yield.each)
(decorator . (_) @inner) @wrapper

(decorator [(identifier) (attribute)] @role.call)
(raise_statement . [(identifier) (attribute)] @role.call)
(augmented_assignment left: (attribute) @role.write)
(delete_statement (attribute) @role.write)
(except_clause value: (_) @non_executing)
((call function: (identifier) @_test arguments: (argument_list (_) . [(identifier) (attribute) (tuple)] @non_executing))
  (#any-of? @_test "isinstance" "issubclass"))
((call function: (attribute attribute: (identifier) @_test) arguments: (argument_list . [(identifier) (attribute)] @non_executing))
  (#match? @_test "^(raises|assertRaises.*)$"))

; Types. A string in a type is parsed as code, unless it is a literal type or an annotation's metadata.

(type) @region.type
(argument_list) @region.read
((generic_type (identifier) @_generic (type_parameter (type (string) @region.read)))
  (#any-of? @_generic "Literal"))
((generic_type (identifier) @_generic (type_parameter (type) . (type) @region.read))
  (#eq? @_generic "Annotated"))
((subscript value: (_) @_generic subscript: (_) @region.read)
  (#match? @_generic "(^|\\.)Literal$"))
((subscript value: (_) @_generic subscript: (_) . subscript: (_) @region.read)
  (#match? @_generic "(^|\\.)Annotated$"))
((subscript value: (_) @_generic subscript: [(string) (list)] @region.type)
  (#match? @_generic "(^|\\.)(Optional|Union|List|Dict|Set|Tuple|Type|Callable|Sequence|Mapping|Iterable|Iterator)$"))
((call function: (_) @_function arguments: (argument_list . (string) @region.type))
  (#match? @_function "(^|\\.)cast$"))
(class_definition superclasses: (argument_list (subscript subscript: (string) @region.type)))
((keyword_argument name: (identifier) @_keyword value: (string) @region.type)
  (#eq? @_keyword "bound"))
((assignment type: (_) @_type right: (_) @region.type)
  (#match? @_type "(^|\\.)TypeAlias$"))

; Scopes

[(function_definition) (lambda)] @scope.function
(class_definition) @scope.class
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope.block

(default_parameter value: (_) @scope.outer)
(typed_default_parameter type: (_) @scope.outer value: (_) @scope.outer)
(typed_parameter type: (_) @scope.outer)
(function_definition return_type: (_) @scope.outer)
(class_definition superclasses: (_) @scope.outer)
(list_comprehension body: (_) . (for_in_clause right: (_) @scope.outer))
(set_comprehension body: (_) . (for_in_clause right: (_) @scope.outer))
(dictionary_comprehension body: (_) . (for_in_clause right: (_) @scope.outer))
(generator_expression body: (_) . (for_in_clause right: (_) @scope.outer))

(global_statement (identifier) @global)
(nonlocal_statement (identifier) @nonlocal)

; Definitions

(function_definition name: (identifier) @name return_type: (_)? @type body: (_) @body) @define.function
((class_definition name: (identifier) @name superclasses: (argument_list (_) @_base) body: (_) @body) @define.interface
  (#match? @_base "^(\\w+\\.)?Protocol\\b"))
(class_definition name: (identifier) @name body: (_) @body) @define.class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @define.type

(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript) (call)] @base)) @owner
(class_definition superclasses: (argument_list [(conditional_expression) (boolean_operator) (parenthesized_expression)] @base)) @owner
; A base made by a call, as in `with_metaclass(Meta, Base)`, takes after its arguments.
(class_definition superclasses: (argument_list (call arguments: (argument_list [(identifier) (attribute)] @base)))) @owner

(decorated_definition (decorator) @decorator definition: (_ name: (identifier) @name))
((decorated_definition (decorator (identifier) @_decorator) definition: (_ name: (identifier) @flag.static))
  (#eq? @_decorator "staticmethod"))
((decorated_definition (decorator (identifier) @_decorator) definition: (_ name: (identifier) @flag.class_method))
  (#eq? @_decorator "classmethod"))
((decorated_definition (decorator [(identifier) (attribute)] @_decorator) definition: (_ name: (identifier) @flag.getter))
  (#match? @_decorator "(property|\\.getter)$"))
((decorated_definition (decorator (attribute attribute: (_) @_decorator)) definition: (_ name: (identifier) @flag.setter))
  (#any-of? @_decorator "setter" "deleter"))

(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @name @define.parameter)
(lambda_parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @name @define.parameter)
(typed_parameter . (_) @name type: (_) @type) @define.parameter
(default_parameter name: (_) @name value: (_) @value) @define.parameter
(typed_default_parameter name: (_) @name type: (_) @type value: (_) @value) @define.parameter
(parameters . [(identifier) @flag.receiver (typed_parameter . (identifier) @flag.receiver)])

(assignment left: (_) @name type: (_)? @type right: (_)? @value) @define.variable
(assignment left: (_) @flag.unset !right)
(augmented_assignment left: (identifier) @name @define.variable @flag.unset)
(for_statement left: (_) @name @define.variable right: (_) @iterated)
(for_in_clause left: (_) @name @define.variable right: (_) @iterated)
(with_item value: (as_pattern . (_) @entered alias: (as_pattern_target (_) @name @define.variable)))
(as_pattern_target (_) @name @define.variable)
((named_expression name: (identifier) @name value: (_) @value) @define.variable (#set! hoist))

(pattern_list (_) @element) @pattern.sequence
(tuple_pattern (_) @element) @pattern.sequence
(list_pattern (_) @element) @pattern.sequence
(list_splat_pattern (_) @element) @pattern.rest
(dictionary_splat_pattern (_) @element) @pattern.keywords
(as_pattern_target (tuple (_) @element) @pattern.sequence)

; `match`. A lone name captures, and a dotted one is looked up.

(case_pattern (dotted_name . (identifier) @name @define.variable .))
(keyword_pattern (dotted_name . (identifier) @name @define.variable .))
(splat_pattern (identifier) @name @define.variable)
(as_pattern (case_pattern) (identifier) @name @define.variable)
(dotted_name (identifier) @receiver . (identifier) @member)
(class_pattern (dotted_name (identifier) @receiver .) (case_pattern (keyword_pattern . (identifier) @member)))
((class_pattern (dotted_name (identifier) @receiver .) (case_pattern) @lookup.matched) (#not-match? @lookup.matched "^\\w+\\s*="))
((class_definition
  name: (identifier) @receiver
  body: (block (expression_statement (assignment left: (identifier) @_names right: (_ (string (string_content) @member))))))
  (#eq? @_names "__match_args__"))

; Imports and exports

(import_statement name: (dotted_name . (identifier) @name @specifier) @inert) @define.import
(import_statement name: (dotted_name) @specifier)
(import_statement name: (aliased_import name: (_) @specifier @inert alias: (identifier) @name)) @define.import
(import_from_statement module_name: (_) @inert)
(import_from_statement module_name: (_) @specifier name: (dotted_name (identifier) @imported @name @value) @define.import)
(import_from_statement
  module_name: (_) @specifier
  name: (aliased_import name: (dotted_name (identifier) @imported @value) alias: (identifier) @name) @define.import)
(import_from_statement module_name: (_) @specifier (wildcard_import)) @star
(future_import_statement) @inert
[(import_statement) (import_from_statement)] @import
((call function: (_) @_function arguments: (argument_list . (string (string_content) @specifier) .)) @module
  (#match? @_function "^(importlib\\.)?import_module$"))

((assignment left: (identifier) @_all right: (_ (string (string_content) @token @role.export)))
  (#eq? @_all "__all__"))
((augmented_assignment left: (identifier) @_all right: (_ (string (string_content) @token @role.export)))
  (#eq? @_all "__all__"))
((assignment left: (identifier) @_all right: (binary_operator (_ (string (string_content) @token @role.export))))
  (#eq? @_all "__all__"))
((call
  function: (attribute object: (identifier) @_all)
  arguments: (argument_list [(string (string_content) @token @role.export) (_ (string (string_content) @token @role.export))]))
  (#eq? @_all "__all__"))

; Keys that may become the names of arguments

(argument_list (dictionary_splat) @keywords)
(pair key: (string (string_content) @string_key))
(assignment left: (subscript subscript: (string (string_content) @string_key)))
((call function: (attribute attribute: (_) @_method) arguments: (argument_list . (string (string_content) @string_key)))
  (#eq? @_method "setdefault"))

; Paths from the file's own place

((identifier) @lookup.place (#eq? @lookup.place "__file__"))
((binary_operator
  left: (attribute
    object: [
      (call arguments: (argument_list . (identifier) @key .))
      (call function: (attribute object: (call arguments: (argument_list . (identifier) @key .))) arguments: (argument_list) @_none)
    ]
    attribute: (_) @_parent)
  operator: "/"
  right: (string) @lookup.beside)
  (#eq? @key "__file__") (#eq? @_parent "parent") (#eq? @_none "()"))
((call
  function: (_) @_join
  arguments: (argument_list . (call function: (_) @_dirname arguments: (argument_list . (identifier) @key .)) . (string) @lookup.beside .))
  (#eq? @key "__file__") (#any-of? @_join "os.path.join" "path.join" "join") (#any-of? @_dirname "os.path.dirname" "path.dirname" "dirname"))

; Computed names

[(binary_operator left: (string)) (binary_operator right: (string)) (string (interpolation))] @lookup.built
(call function: (attribute object: (string))) @lookup.built
((call function: (identifier) @_function arguments: (argument_list . (_) @receiver . (_) @lookup.member))
  (#any-of? @_function "getattr" "hasattr"))
((call function: (identifier) @_function arguments: (argument_list . (_) @receiver . (_) @lookup.store))
  (#any-of? @_function "setattr" "delattr"))
((call function: (identifier) @_function arguments: (argument_list . (_) @_class . (_) @lookup.own))
  (#any-of? @_function "getattr" "hasattr") (#any-of? @_class "type(self)" "self.__class__"))
((call function: (identifier) @_function arguments: (argument_list . (subscript) @_module . (_) @lookup.global))
  (#any-of? @_function "getattr" "hasattr") (#eq? @_module "sys.modules[__name__]"))
((call function: (_) @_function arguments: (argument_list . (_) @lookup.member))
  (#any-of? @_function "methodcaller" "attrgetter" "operator.methodcaller" "operator.attrgetter"))
((subscript value: (call) @_names subscript: (_) @lookup.global) (#eq? @_names "globals()"))
((call function: (attribute) @_get arguments: (argument_list . (_) @lookup.global)) (#eq? @_get "globals().get"))
((subscript value: (attribute object: (_) @receiver attribute: (_) @_names) subscript: (_) @lookup.store)
  (#eq? @_names "__dict__"))
((subscript value: (call function: (_) @_names arguments: (argument_list . (_) @receiver)) subscript: (_) @lookup.member)
  (#eq? @_names "vars"))
((call
  function: (_) @_function
  arguments: (argument_list . (_) @lookup.module . [(string) @receiver (keyword_argument value: (_) @receiver)]?))
  (#any-of? @_function "import_module" "importlib.import_module" "__import__"))
((call function: (_) @_function arguments: (argument_list . [(identifier) (attribute)] @receiver @lookup.all))
  (#any-of? @_function "vars" "dir" "getmembers" "inspect.getmembers"))
((attribute object: (attribute object: (_) @receiver @lookup.all attribute: (_) @_names) attribute: (_) @_view)
  (#eq? @_names "__dict__") (#any-of? @_view "items" "values" "keys"))
((attribute object: (call) @lookup.global attribute: (_) @_view)
  (#eq? @lookup.global "globals()") (#any-of? @_view "items" "values"))
