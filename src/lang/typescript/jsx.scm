; An element calls its component. A tag in lower case is built in.

(jsx_opening_element name: (_) @role.call)
(jsx_self_closing_element name: (_) @role.call)
(jsx_closing_element name: (_) @non_executing)
((jsx_opening_element name: (identifier) @inert) (#match? @inert "^[a-z]"))
((jsx_self_closing_element name: (identifier) @inert) (#match? @inert "^[a-z]"))
((jsx_closing_element name: (identifier) @inert) (#match? @inert "^[a-z]"))
(jsx_attribute (property_identifier) @keyword @role.write)
(jsx_text) @comment
(jsx_expression (_) @escape)
