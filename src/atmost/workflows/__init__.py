"""The jobs that users ask for, built from the layers below."""
