"""A chatbot whose knowledge you can see, steer and put to the test."""
