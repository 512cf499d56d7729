# TF Serving's official image with a model's versions and configs built in:
#
#   docker build --file serving/Dockerfile --tag keras_covid-serving BASE
#   docker run --rm -p 127.0.0.1:8500:8500 -p 127.0.0.1:8501:8501 keras_covid-serving
ARG TAG=latest
FROM tensorflow/serving:${TAG}
COPY --chown=65534:65534 . /models/keras_covid
USER 65534
ENTRYPOINT ["tensorflow_model_server", "--port=8500", "--rest_api_port=8501", \
            "--model_config_file=/models/keras_covid/models.config", \
            "--allow_version_labels_for_unavailable_models", \
            "--enable_batching", "--batching_parameters_file=/models/keras_covid/batching.config"]
