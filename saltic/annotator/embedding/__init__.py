"""Search by any words or by example, and a thousand labels, from one SigLIP embedding."""

from saltic.annotator.embedding.concepts import Concepts
from saltic.annotator.embedding.siglip import Siglip
from saltic.annotator.embedding.vocabulary import categories

__all__ = ["Concepts", "Siglip", "categories"]
