"""What only training needs: corpora, configs, pretraining and distillation."""
