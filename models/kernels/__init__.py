"""Products and attention in the instructions of this processor, in place of llama.cpp's."""
