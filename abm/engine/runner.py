class Runner:
    def __init__(self, model, engine):
        self.model = model

    def engine_in_use(self):
        return "python"

    def run(self, part):
        part.budget = 20000
        return part._run()
