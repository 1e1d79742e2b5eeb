"""The rules of C++, a module for each concept. They turn syntax into the typed tree.

The language is recursive through all of them: a type can hold an expression, whose overload resolution instantiates a
class, whose members have types. So these modules import one another whole, and call across only inside functions. They
keep no state of their own; every function takes the `Scope` that it works in.
"""
