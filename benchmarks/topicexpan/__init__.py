"""TopicExpan on the paper's Amazon set and on CLINC150, with half of the leaves hidden."""
