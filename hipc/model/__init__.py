"""The front end's data: types, symbols and the typed tree. `hipc.cxx` has the rules that make and relate them."""
